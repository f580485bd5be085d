// The stacks that a profiler sees. No test depends on how long anything takes.
#include "Samples.h"

#include <optional>
#include <regex>

namespace {

using kalua::Profile;
using kalua::test::Interruptions;

std::map<std::string, size_t> stacksOf(const Profile& profile, bool withLines = true) {
    std::map<std::string, size_t> stacks;
    for (const Profile::Stack& stack : profile.stacks)
        stacks[textOf(profile, stack, withLines)] += stack.samples;
    return stacks;
}

void defineProbe(lua_State* L) {
    const lua_CFunction probe = [](lua_State*) {
        Interruptions::causeOne();
        return 0;
    };
    lua_pushcfunction(L, probe, "probe");
    lua_setglobal(L, "probe");
}

/// Every way that one frame comes to lie on another. It calls `probe` if there is one.
constexpr const char* kTangle = R"(local probe = probe or math.sin
    local function leaf(x) return (probe(x) or 0) + x end
    local function spread(...) return leaf(select('#', ...)) + 1 end
    local object = setmetatable({}, { __index = function(_, key) return spread(key, key) + 1 end })
    local function guarded(i) return object[i] + 1 end
    local function before(a, b) return leaf(a) < b end
    local function worker()
        while true do
            local _, value = pcall(guarded, 1)
            table.sort({ 1, 2 }, function(a, b) return before(a, b) and false end)
            coroutine.yield(value)
        end
    end
    local resume = coroutine.wrap(worker)
    return function(count) for _ = 1, count do resume() end end)";

struct Tangle : AnyTier {
    void run(int count) const {
        lua_pushvalue(L, -1);
        lua_pushinteger(L, count);
        lua_call(L, 1, 0);
    }

    void start() const {
        admit(L, kTangle);
        lua_call(L, 0, 1);
    }
};

} // namespace

TEST_CASE_METHOD(Tangle, "a sample has the whole stack with its lines, in every tier") {
    defineProbe(L);
    Sampled sampled(L);
    if (GENERATE(false, true))
        sampled.take = [&](const void*) { sampled.profiler.sample(); };
    start();
    run(3000);
    const std::string outer = "(anonymous):15 (anonymous) worker:";
    CHECK(stacksOf(sampled.finish()) ==
          std::map<std::string, size_t>{
              {outer + "9 pcall guarded:5 __index:4 spread:3 leaf:2 probe", 3000},
              {outer + "10 sort (anonymous):10 before:6 leaf:2 probe", 3000}});
}

#if defined(__x86_64__)

// The processor traps after each instruction, so this tries every instant of calls, returns,
// switches and helpers, half-made frames included.
TEST_CASE_METHOD(Tangle, "a sample at any instruction gives a stack that the program can have") {
    Sampled sampled(L);
    start();
    for (int warmUp = 0; warmUp < 1000; ++warmUp)
        run(10);
    Interruptions::causeAtEachInstruction([&] { run(10); });

    Profile profile = sampled.finish();
    // A compilation would outweigh all the rest, with one stack.
    std::erase_if(profile.stacks, [](const Profile::Stack& stack) {
        return stack.activity == Profile::Activity::Compiler;
    });
    const std::regex possible(
        R"((\(anonymous\)( \(anonymous\)( worker( yield| pcall( guarded( __index( spread)"
        R"(( select| leaf( sin)?)?)?)?)?| sort( \(anonymous\)( before( leaf( sin)?)?)?)?)?)?)?)?)");
    size_t all = 0;
    size_t right = 0;
    for (const auto& [stack, samples] : stacksOf(profile, false)) {
        UNSCOPED_INFO(samples << ' ' << stack);
        all += samples;
        right += std::regex_match(stack, possible) ? samples : 0;
    }
    REQUIRE(all > 5000);
    CHECK(right >= all * 95 / 100);
}

#endif

TEST_CASE_METHOD(InlinedSamples, "samples in native code name the calls inlined there") {
    check();
}

TEST_CASE_METHOD(AnyTier, "samples outlive their functions, and a deep stack is cut at its root") {
    defineProbe(L);
    Sampled sampled(L);
    runNative("local function down(n)\n"
              "if n == 0 then probe() else down(n - 1) end end down(2) down(5000)");
    lua_gc(L, LUA_GCCOLLECT, 0);
    lua_gc(L, LUA_GCCOLLECT, 0);
    const Profile profile = sampled.finish();
    REQUIRE(profile.stacks.size() == 2);
    CHECK(textOf(profile, profile.stacks[0]) == "(main chunk):2 down:2 down:2 down:2 probe");
    CHECK(profile.stacks[1].frames.size() == 1025);
    CHECK_THAT(textOf(profile, profile.stacks[1]), Catch::StartsWith("(unknown) down:2 down:2"));
}

JIT_TEST("a sample outside any script, or outside any handler, does no harm") {
    kalua::Profiler profiler(L);
    profiler.sample();
    profiler.sample(nullptr);
    const Profile profile = profiler.profile();
    CHECK(profile.samples == 0);
    CHECK(profile.costs.empty());
}

JIT_TEST("the timeline has each compilation, exit and collection, for each profiler") {
    jit.mode = kalua::JitMode::Auto;
    const kalua::Profiler first(L);
    const kalua::Profiler second(L);
    runNative("local function double(x)\n return x * 2 end\n"
              "for _, x in { 1, '2' } do for _ = 1, 5000 do xpcall(double, print, x) end end");
    lua_gc(L, LUA_GCCOLLECT, 0);
    const kalua::JitReport told = report();
    uint64_t exits = 0;
    for (const kalua::FunctionStats& row : told.stats.functions)
        for (const kalua::Exit& exit : row.exits)
            exits += exit.count;
    REQUIRE(exits > 0);

    using Kind = Profile::Event::Kind;
    for (const Profile& profile : {first.profile(), second.profile()}) {
        std::map<Kind, uint64_t> counts;
        for (const Profile::Event& event : profile.timeline) {
            counts[event.kind] += event.count;
            CHECK((0 <= event.start && event.start <= event.end && event.end <= profile.seconds));
            if (event.kind == Kind::Compilation)
                CHECK(event.line == told.stats.functions.at(event.row).line);
        }
        CHECK(counts[Kind::Compilation] == told.stats.totalFunctions);
        CHECK(counts[Kind::Exit] == exits);
        CHECK(counts[Kind::MajorCollection] >= 1);
    }
}

TEST_CASE("a profiler may outlive its state") {
    // What is freed stays, filled with what is no address.
    static constexpr char kFreed = 0x7F;
    std::map<void*, std::string> blocks;
    const lua_Alloc allocate = [](void* data, void* old, size_t oldSize, size_t size) -> void* {
        auto& all = *static_cast<decltype(blocks)*>(data);
        constexpr size_t kLeastSize = 64; // a short string would not be aligned, or stay in place
        std::string block(std::max(size, kLeastSize), kFreed);
        void* const address = block.data();
        if (old != nullptr) {
            all.at(old).copy(block.data(), std::min(oldSize, size));
            std::ranges::fill(all.at(old), kFreed);
        }
        return size != 0 ? all.emplace(address, std::move(block)).first->first : nullptr;
    };
    lua_State* L = lua_newstate(allocate, &blocks);
    {
        kalua::Profiler profiler(L);
        lua_close(L);
        profiler.sample();
    }
    for (const auto& [address, block] : blocks)
        CHECK(block.find_first_not_of(kFreed) == std::string::npos);
}

TEST_CASE("a profiler changes no code") {
    const auto sizesOf = [](bool isProfiled) {
        Native state;
        state.jit.mode = kalua::JitMode::Auto;
        std::optional<kalua::Profiler> profiler;
        if (isProfiled)
            profiler.emplace(state.L);
        state.admit(state.L, kTangle);
        lua_call(state.L, 0, 1);
        lua_pushinteger(state.L, 3000);
        lua_call(state.L, 1, 0);
        std::vector<std::pair<unsigned, unsigned>> sizes;
        for (const kalua::FunctionStats& row : state.report().stats.functions)
            sizes.emplace_back(row.asmSize, row.dataSize);
        return sizes;
    };
    CHECK(sizesOf(false).size() > 3);
    CHECK(sizesOf(true) == sizesOf(false));
}
