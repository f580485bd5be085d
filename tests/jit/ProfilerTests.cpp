// The stacks that a profiler sees. No test depends on how long anything takes.
#include "Native.h"
#include "support/Sampled.h"

#include <regex>

namespace {

using kalua::Profile;
using Tier = Profile::Frame::Tier;

/// The outermost first, as "name:line name:line".
std::string textOf(const Profile& profile, const Profile::Stack& stack, bool withLines = true) {
    std::string text;
    for (const Profile::Frame& frame : stack.frames)
        text.insert(0, profile.functions.at(frame.function).name +
                           (withLines && frame.line >= 0 ? ':' + std::to_string(frame.line) : "") +
                           (text.empty() ? "" : " "));
    return text;
}

std::map<std::string, size_t> stacksOf(const Profile& profile, bool withLines = true) {
    std::map<std::string, size_t> stacks;
    for (const Profile::Stack& stack : profile.stacks)
        stacks[textOf(profile, stack, withLines)] += stack.samples;
    return stacks;
}

void defineProbe(lua_State* L) {
    lua_pushcfunction(
        L, [](lua_State*) { return std::raise(Sampled::kSignal); }, "probe");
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
    struct sigaction action {};
    sigaction(Sampled::kSignal, nullptr, &action);
    struct sigaction before {};
    sigaction(SIGTRAP, &action, &before);
    constexpr uint64_t kTrapFlag = 0x100;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | kTrapFlag);
    run(10);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~kTrapFlag);
    sigaction(SIGTRAP, &before, nullptr);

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

JIT_TEST("samples in native code name the calls that are inlined there, and their row") {
    jit.mode = kalua::JitMode::Auto;
    Sampled sampled(L);
    if (GENERATE(false, true))
        sampled.take = [&](const void*) { sampled.profiler.sample(); };
    admit(L, R"(
        local function step(x) return ((x * 0.5 + 1) / 3 + 2) / 7 end
        return function() local x = 0 for _ = 1, 1e5 do x = step(x) end return x end)");
    lua_call(L, 0, 1);
    size_t taken = 0;
    sampled.take = [&, take = sampled.take](const void* context) {
        take(context);
        __atomic_add_fetch(&taken, 1, __ATOMIC_RELAXED);
    };
    sampled.sampleEvery(100);
    while (__atomic_load_n(&taken, __ATOMIC_RELAXED) < 500) {
        lua_pushvalue(L, -1);
        lua_call(L, 0, 0);
    }
    const Profile profile = sampled.finish();
    const auto inlined = std::ranges::find_if(profile.stacks, [](const Profile::Stack& stack) {
        return stack.activity == Profile::Activity::Native && stack.frames[0].tier == Tier::Inlined;
    });
    REQUIRE(inlined != profile.stacks.end());
    CHECK(textOf(profile, *inlined) == "(anonymous):3 step:2");
    CHECK(inlined->frames[1].tier == Tier::Native);
    CHECK(report().stats.functions.at(inlined->frames[0].row).inlinedFunctions > 0);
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
