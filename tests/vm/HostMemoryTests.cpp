// When a host may expect memory to go, and when it may count on it to stay.
#include "Fixture.h"
#include "support/Vectors.h"

namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

void pushCounted(lua_State* L, int& destroyed) {
    void* data =
        lua_newuserdatadtor(L, sizeof(int*), [](void* self) { ++**static_cast<int**>(self); });
    *static_cast<int**>(data) = &destroyed;
}

} // namespace

STATE_TEST(
    "destructors run neither while the collector is stopped nor in calls that never collect") {
    static int destroyed = 0;
    const auto makeGarbageUntilSomeGoes = [&] {
        for (const int before = destroyed; destroyed == before; lua_pop(L, 1))
            pushCounted(L, destroyed);
        return destroyed;
    };
    int before = makeGarbageUntilSomeGoes();
    lua_gc(L, LUA_GCSTOP, 0);
    for (int i = 0; i < 100'000; ++i, lua_pop(L, 1))
        pushCounted(L, destroyed);
    CHECK(destroyed == before);

    lua_gc(L, LUA_GCRESTART, 0);
    lua_newtable(L);
    before = makeGarbageUntilSomeGoes();
    for (int i = 0; i < 100'000; ++i) {
        pushVector(L, 1, 2, 3);
        lua_rawsetfield(L, -2, std::to_string(i).c_str());
    }
    lua_gc(L, LUA_GCCOUNT, 0);
    CHECK(destroyed == before);
}

STATE_TEST("a C loop that pushes boxes reclaims those, and nothing else") {
    const int live = GENERATE(1'000, 100'000);
    memory.limit = 16 * kMegabyte;
    lua_createtable(L, live, 0);
    lua_State* dropped = lua_newthread(L);
    lua_pop(L, 1);
    pushVector(dropped, 7, 8, 9);
    const char* text = lua_pushfstring(L, "dropped %d", live);
    lua_pop(L, 1);

    constexpr int kPushes = 2'000'000;
    for (int i = 0; i < kPushes; ++i) {
        if (i % 2 == 0)
            pushVector(L, static_cast<float>(i), 1, 0);
        else
            lua_pushinteger64(L, INT64_MAX - i);
        lua_rawseti(L, 1, i % live + 1);
    }
    CHECK(text == "dropped " + std::to_string(live));
    CHECK(lua_tovector(dropped, 1)[2] == 9);
    lua_rawgeti(L, 1, 1);
    lua_rawgeti(L, 1, 2);
    CHECK(lua_tovector(L, -2)[0] == kPushes - live);
    CHECK(lua_tointeger64(L, -1, nullptr) == INT64_MAX - (kPushes - live + 1));
}

STATE_TEST("a thread that is reset gives back a deep stack") {
    const size_t before = memory.used;
    for (int i = 0; i < 20; ++i) {
        lua_State* thread =
            spawn("local function f(n) return n > 0 and f(n - 1) + 1 or 0 end f(15000)");
        REQUIRE(lua_resume(thread, nullptr, 0) == LUA_OK);
        lua_resetthread(thread);
    }
    collect();
    CHECK(memory.used < before + kMegabyte);
}

STATE_TEST("strings that are made twice still die young") {
    size_t most = 0;
    for (int i = 0; i < 1'000'000; ++i) {
        lua_pushstring(L, std::to_string(i / 2).c_str());
        lua_pop(L, 1);
        most = std::max(most, memory.used);
    }
    CHECK(most < 4 * kMegabyte);
}

STATE_TEST("a program that drops its data after running out of memory can go on") {
    memory.limit = 8 * kMegabyte;
    CHECK(run(R"(
        local list
        local ok, message = pcall(function() while true do list = { list } end end)
        list = nil
        local fresh = { {}, message }
        return ok, fresh[2], #string.rep("a", 4e6))") == "false not enough memory 4000000");
}

TEST_CASE("an address that does not fit in a value is given back, and counts as a refusal") {
    // With a tag in its top byte, or past the 48 bits of four-level paging.
    static uintptr_t highBits = 0;
    static constexpr uintptr_t kLowBits = (uintptr_t{1} << 48) - 1;
    const uintptr_t misfit = GENERATE(uintptr_t{0xB4} << 56, uintptr_t{1} << 48);
    const lua_Alloc allocate = [](void* memory, void* block, size_t oldSize, size_t size) {
        const auto given = reinterpret_cast<uintptr_t>(Memory::allocate(
            memory, reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(block) & kLowBits), oldSize,
            size));
        return reinterpret_cast<void*>(given != 0 && block == nullptr ? given | highBits : given);
    };
    Memory memory;
    highBits = misfit;
    CHECK(lua_newstate(allocate, &memory) == nullptr);
    CHECK(memory.used == 0);

    highBits = 0;
    lua_State* L = lua_newstate(allocate, &memory);
    const lua_CFunction large = [](lua_State* thread) {
        lua_newbuffer(thread, kMegabyte);
        return 0;
    };
    const lua_CFunction small = [](lua_State* thread) {
        lua_newtable(thread);
        for (int i = 0; i < 100'000; ++i) { // a list, so that only cells are asked for
            lua_createtable(thread, 1, 0);
            lua_insert(thread, -2);
            lua_rawseti(thread, -2, 1);
        }
        return 0;
    };
    const auto statusOf = [&](lua_CFunction function, uintptr_t bits) {
        lua_settop(L, 0);
        lua_pushcfunction(L, function, "allocating");
        highBits = bits;
        const int status = lua_pcall(L, 0, 0, 0);
        highBits = 0;
        return status;
    };
    for (const lua_CFunction function : {large, small}) {
        CHECK(statusOf(function, misfit) == LUA_ERRMEM);
        CHECK(statusOf(function, 0) == LUA_OK);
    }
    lua_close(L);
    CHECK(memory.used == 0);
}

TEST_CASE("an error outlives the state that raised it") {
    try {
        Fixture state;
        luaL_error(state.L, "%s", "the last words");
    } catch (const std::exception& error) {
        CHECK(text(error.what()) == "the last words");
    }
}

STATE_TEST("bindings can tell bytecode from text, and may count the terminator of source") {
    using namespace std::string_view_literals;
    const char first = compile("return 1", options)[0];
    CHECK((first > 0 && first < '\t'));
    CHECK(run("return 1\0"sv) == "1");
}

STATE_TEST("steering the collector in each frame does not put off its work") {
    const int operation = GENERATE(LUA_GCRESTART, LUA_GCSETGOAL, LUA_GCSTEP);
    REQUIRE(run("kept = {} for i = 1, 50000 do kept[i] = {} end").empty());
    size_t most = 0;
    for (int frame = 0; frame < 1000; ++frame) {
        if (operation == LUA_GCRESTART)
            lua_gc(L, LUA_GCSTOP, 0);
        lua_gc(L, operation, operation == LUA_GCSETGOAL ? 200 : 0);
        for (int i = 0; i < 100; ++i, lua_pop(L, 1))
            lua_newbuffer(L, 1000);
        most = std::max(most, memory.used);
    }
    CHECK(most < 24 * kMegabyte);
}

STATE_TEST("tagged pointers that are only used as keys leave nothing behind") {
    memory.limit = 8 * kMegabyte;
    lua_newtable(L);
    for (int i = 0; i < 1'000'000; ++i) {
        lua_pushinteger(L, i);
        lua_rawsetptagged(L, 1, &memory, 1);
        lua_rawgetptagged(L, 1, &memory, 1);
        lua_pop(L, 1);
    }
    lua_rawgetptagged(L, 1, &memory, 1);
    CHECK(lua_tointeger(L, -1) == 999'999);
}

STATE_TEST("a dead coroutine can be resumed any number of times") {
    lua_State* thread = spawn("error('once')");
    for (int i = 0; i < 2 * LUAI_MAXCSTACK; ++i)
        REQUIRE(lua_resume(thread, L, 0) == LUA_ERRRUN);
    CHECK(lua_gettop(thread) <= LUAI_MAXCSTACK);
    CHECK(text(lua_tostring(thread, -1)) == "cannot resume non-suspended coroutine");
}
