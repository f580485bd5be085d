// The collector, destructors, and allocators that refuse.
#include "Call.h"
#include "support/Vectors.h"

namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

void steerCollector(Call& call) {
    constexpr std::pair<int, const char*> kOperations[] = {{LUA_GCSTOP, "STOP"},
                                                           {LUA_GCRESTART, "RESTART"},
                                                           {LUA_GCCOLLECT, "COLLECT"},
                                                           {LUA_GCSTEP, "STEP"}};
    const auto [operation, name] = call.random.among(kOperations);
    const int kilobytes = 1 << call.random.below(10);
    call.say("lua_gc(LUA_GC", name, ", ", kilobytes, ")");
    call.stage.collector(call.L, operation, kilobytes);
    if (operation == LUA_GCSTOP || operation == LUA_GCRESTART)
        call.require((lua_gc(call.L, LUA_GCISRUNNING, 0) != 0) == (operation == LUA_GCRESTART),
                     "LUA_GCISRUNNING is wrong");
}

void collectAndVerify(Call& call) {
    call.say("lua_gc(LUA_GCCOLLECT)");
    call.stage.collector(call.L, LUA_GCCOLLECT);
    checkHeap(call.L, call.stage.report);
}

void changeCategory(Call& call) {
    const int category = call.random.below(3);
    call.say("lua_setmemcat(", category, ")");
    lua_setmemcat(call.L, category);
    checkHeap(call.L, call.stage.report);
}

void listSurvivors(Call& call) {
    call.say("a full collection leaves");
    call.answer(call.stage.survivors(call.L));
}

/// A call that allocates, with a table at the top, and leaves the stack as it was.
struct Allocation {
    const char* name;
    void (*make)(lua_State* L, int count);
};

constexpr int64_t kWide = int64_t{1} << 60;
constexpr Allocation kBoxes[] = {
    {"lua_pushvector",
     [](lua_State* L, int count) {
         pushVector(L, static_cast<float>(count), 0, 0);
         lua_pop(L, 1);
     }},
    {"lua_pushinteger64",
     [](lua_State* L, int count) {
         lua_pushinteger64(L, kWide + count);
         lua_pop(L, 1);
     }},
    {"lua_rawseti of a vector",
     [](lua_State* L, int count) {
         pushVector(L, static_cast<float>(count), 0, 0);
         lua_rawseti(L, -2, 1 + count % 16);
     }},
    {"lua_pushlightuserdatatagged",
     [](lua_State* L, int count) {
         static char targets[4096];
         lua_pushlightuserdatatagged(L, &targets[count % sizeof targets], 1 + count % 100);
         lua_pop(L, 1);
     }},
};
/// Like the boxes, these never collect upstream. They make what stays alive.
constexpr Allocation kGrowths[] = {
    {"lua_rawseti",
     [](lua_State* L, int count) {
         lua_pushinteger(L, count);
         lua_rawseti(L, -2, count * 3);
     }},
    {"lua_rawsetfield",
     [](lua_State* L, int count) {
         lua_pushinteger(L, count);
         lua_rawsetfield(L, -2, join("field", count).c_str());
     }},
    {"lua_getfield",
     [](lua_State* L, int count) {
         lua_getfield(L, -1, join("a name that no table has, number ", count).c_str());
         lua_pop(L, 1);
     }},
};
constexpr Allocation kObjects[] = {
    {"lua_createtable",
     [](lua_State* L, int count) {
         lua_createtable(L, count % 8, 0);
         lua_pop(L, 1);
     }},
    {"lua_pushfstring",
     [](lua_State* L, int count) {
         lua_pushfstring(L, "text %d", count);
         lua_pop(L, 1);
     }},
    {"lua_newuserdata",
     [](lua_State* L, int count) {
         lua_newuserdata(L, count % 64);
         lua_pop(L, 1);
     }},
};

/// Leaves userdata for the collector, and then allocates where no destructor may run.
void allocateAmongGarbage(Call& call) {
    lua_State* L = call.L;
    Random& random = call.random;
    const int garbage = random.between(1, 300);
    const int steps = random.below(4);
    const bool stops = random.oneIn(3);
    const Allocation& allocation = stops && random.oneIn(2) ? random.among(kObjects)
                                   : random.oneIn(2)        ? random.among(kBoxes)
                                                            : random.among(kGrowths);
    const int count = 50 << random.below(7);
    call.say("drop ", garbage, " userdata, make ", steps, " steps, ", stops ? "stop, " : "", count,
             " times ", allocation.name);
    lua_newtable(L);
    for (int made = 0; made < garbage; ++made) {
        call.stage.pushTracked(L, made % 2 == 0);
        lua_pop(L, 1);
    }
    for (int step = 0; step < steps; ++step)
        call.stage.collector(L, LUA_GCSTEP, 1 << random.below(10));
    if (stops)
        call.stage.collector(L, LUA_GCSTOP);
    call.stage.quietCall = stops ? nullptr : allocation.name;
    for (int made = 0; made < count; ++made)
        allocation.make(L, made);
    call.stage.quietCall = nullptr;
}

/// A state for forms that allocate megabytes, which takes too long if it collects all the time.
class Scratch {
public:
    explicit Scratch(Call& call) : report(call.stage.report) {
        Tier tier = call.stage.tier;
        tier.collectsOften = false;
        L = openState(tier, memory);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        memory.limit = memory.grants = SIZE_MAX;
        checkHeap(L, report);
        closeState(L, memory, report);
    }

    Report& report;
    Memory memory;
    lua_State* L;
};

int churn(lua_State* L) {
    constexpr int kCount = 300'000;
    const auto& allocation = *static_cast<const Allocation*>(lua_touserdata(L, 1));
    lua_newtable(L);
    for (int made = 0; made < kCount; ++made)
        allocation.make(L, made);
    return 0;
}

void churnUnderLimit(Call& call) {
    Allocation allocation =
        call.random.oneIn(4) ? call.random.among(kObjects) : call.random.among(kBoxes);
    const int megabytes = call.random.between(2, 4);
    call.say("a C loop of ", allocation.name, " with ", megabytes, " MB to spare");
    // No script runs, so one tier shows all.
    if (call.stage.tier.mode != Tier::Mode::Off)
        return;
    Scratch scratch(call);
    scratch.memory.limit = scratch.memory.used + megabytes * kMegabyte;
    call.require(lua_cpcall(scratch.L, churn, &allocation) == LUA_OK,
                 "garbage from a C loop exhausts the memory", allocation.name);
}

/// Expressions that allocate, with `i` counting up.
constexpr std::string_view kAllocators[] = {
    "table.create(20, i)",
    "{ x = i, y = { i }, z = { i } }",
    "string.rep('x', 100) .. i",
    "buffer.create(100 + i % 4000)",
    "{ vector.create(i, 0, 0), function() return i end }",
    "coroutine.create(print)",
    "string.split(string.rep('a,', 10) .. i)",
};

void recoverFromExhaustion(Call& call) {
    const std::string_view allocator = call.random.among(kAllocators);
    const bool countsRequests = call.random.oneIn(3);
    const int allowance = call.random.between(2, 4);
    call.say("keep `", allocator, "` until the allocator refuses, after ", allowance,
             countsRequests ? " requests" : " MB", "; collect; make garbage of it");
    Scratch scratch(call);
    lua_State* L = scratch.L;
    loadChunk(L,
              join("local count, kept = ..., {} for i = 1, count or math.huge do "
                   "kept[if count then 1 else i] = ",
                   allocator, " end"),
              scratch.report);
    lua_pushvalue(L, 1);
    if (countsRequests)
        scratch.memory.grants = allowance;
    else
        scratch.memory.limit = scratch.memory.used + allowance * kMegabyte;
    call.require(lua_pcall(L, 0, 0, 0) == LUA_ERRMEM, "a refusal is not a memory error");
    scratch.memory.grants = SIZE_MAX;
    lua_settop(L, 1);
    lua_gc(L, LUA_GCCOLLECT, 0);
    lua_pushinteger(L, 20'000);
    call.require(lua_pcall(L, 1, 0, 0) == LUA_OK, "garbage exhausts the memory after an error");
}

void resetDeepThread(Call& call) {
    const int depth = call.random.between(3000, 15000);
    const char* bottom = call.random.oneIn(2)   ? "coroutine.yield()"
                         : call.random.oneIn(2) ? "error('bottom')"
                                                : "0";
    call.say("lua_resetthread after ", depth, " calls that end in `", bottom, "`");
    Scratch scratch(call);
    lua_State* thread = lua_newthread(scratch.L);
    loadChunk(thread,
              join("local function descend(n) return 1 + (if n == 0 then ", bottom,
                   " else descend(n - 1)) end descend(", depth, ")"),
              scratch.report);
    lua_gc(scratch.L, LUA_GCSTOP, 0);
    const size_t before = lua_totalbytes(scratch.L, -1);
    call.answer("status ", lua_resume(thread, nullptr, 0));
    lua_resetthread(thread);
    const size_t after = lua_totalbytes(scratch.L, -1);
    // No frame takes less than two words.
    call.require(after < before + depth * 2 * sizeof(void*), "a reset thread keeps its deep stack",
                 join(after - before, " bytes"));
}

constexpr Form kForms[] = {
    {steerCollector, 6},
    {collectAndVerify, 2},
    {changeCategory, 2},
    {listSurvivors, 3, Form::kNeedsIdleState},
    {allocateAmongGarbage, 1},
    {churnUnderLimit, 1, Form::kNeedsIdleState},
    {recoverFromExhaustion, 1, Form::kNeedsIdleState},
    {resetDeepThread, 1, Form::kNeedsIdleState},
};

} // namespace

std::span<const Form> memoryForms() {
    return kForms;
}
