// References, the collector as a host sees it, and the heap verifier.
#include "Fixture.h"
#include "objects/State.h"
#include "support/Files.h"

#include <cstdio>

namespace vm = kalua::vm;

namespace {

/// Makes and drops every kind of object, and stores young ones into old ones.
constexpr std::string_view kChurn = R"(
    local keep, weak, text = {}, setmetatable({}, {__mode = "kv"}), ""
    local Class = {} Class.__index = Class
    local last
    local worker = coroutine.wrap(function()
        while true do last = {last and last[2], coroutine.yield({})} end
    end)
    for i = 1, 3000 do
        local object = setmetatable({id = i, at = vector.create(i, 0, 0)}, Class)
        object[`key{i % 7}`] = function() i += 1 return object end
        keep[i % 97 + 1], keep[tostring(i % 50)] = object, buffer.create(i % 64)
        weak[object] = worker(object)
        text = #text < 400 and text .. i or ""
        pcall(error, object)
    end
    local sum = 0
    for _, object in ipairs(keep) do sum += object.at.x end
    return sum)";
constexpr std::string_view kChurnResult = "286344";

std::string verdict(lua_State* L) {
    return text(vm::verifyHeap(*L->global));
}

} // namespace

STATE_TEST("a reference keeps its value until it is released") {
    lua_pushnil(L);
    CHECK(lua_ref(L, -1) == LUA_REFNIL);
    lua_newtable(L);
    const int strong = lua_ref(L, -1);
    const int weak = lua_weakref(L, -1);
    lua_settop(L, 0);
    collect();
    CHECK((lua_getref(L, strong) == LUA_TTABLE && lua_getweakref(L, weak) == LUA_TTABLE));
    CHECK(lua_rawequal(L, 1, 2));
    lua_settop(L, 0);
    CHECK(lua_unref(L, strong) == LUA_NOREF);
    collect();
    CHECK((lua_getweakref(L, weak) == LUA_TNIL && lua_getweakref(L, LUA_REFNIL) == LUA_TNIL));

    // A number is given out again only once it is released.
    CHECK(lua_ref(L, LUA_GLOBALSINDEX) == strong);
    CHECK(lua_weakref(L, LUA_GLOBALSINDEX) != weak);
    CHECK(lua_weakunref(L, weak) == LUA_NOREF);
    CHECK(lua_weakref(L, LUA_GLOBALSINDEX) == weak);
}

STATE_TEST("a cycle through the host's heap lives and dies with its userdata") {
    struct HostObject {
        bool isMarked = false;
        int reference = LUA_NOREF;
    } host;
    lua_setthreaddata(L, &host);
    lua_setuserdatamark(L, 1, [](lua_State* L, void*) {
        static_cast<HostObject*>(lua_getthreaddata(L))->isMarked = true;
    });
    lua_setembeddergc(L, [](lua_State* L, lua_EmbedderMark mark) {
        auto& object = *static_cast<HostObject*>(lua_getthreaddata(L));
        if (mark == nullptr)
            object.isMarked = false;
        else if (object.isMarked)
            mark(L, object.reference);
    });
    lua_newuserdatatagged(L, 0, 1);
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_setfield(L, 2, "owner");
    host.reference = lua_weakref(L, 2);
    lua_pop(L, 1);
    lua_setglobal(L, "root");

    CHECK(run(kChurn) == kChurnResult);
    collect();
    CHECK(lua_getweakref(L, host.reference) == LUA_TTABLE);
    run("root = nil");
    collect();
    CHECK(lua_getweakref(L, host.reference) == LUA_TNIL);
}

STATE_TEST("the host stops, steps and tunes the collector") {
    lua_gc(L, LUA_GCSTOP, 0);
    CHECK(lua_gc(L, LUA_GCISRUNNING, 0) == 0);
    run("for i = 1, 200000 do last = {} end");
    const int grown = lua_gc(L, LUA_GCCOUNT, 0);
    CHECK(grown > 8000);
    CHECK(static_cast<size_t>(grown * 1024 + lua_gc(L, LUA_GCCOUNTB, 0)) == lua_totalbytes(L, -1));

    CHECK(lua_gc(L, LUA_GCISPAUSED, 0) == 1);
    CHECK(lua_gc(L, LUA_GCSTEP, 1) == 0);
    CHECK(lua_gc(L, LUA_GCISPAUSED, 0) == 0);
    while (lua_gc(L, LUA_GCSTEP, 64) == 0) {
    }
    CHECK(lua_gc(L, LUA_GCCOUNT, 0) < 1000);

    lua_gc(L, LUA_GCRESTART, 0);
    lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
        if (gc >= 0)
            journal(L) = "told";
    };
    run("for i = 1, 200000 do last = {} end");
    CHECK(lua_gc(L, LUA_GCCOUNT, 0) < grown / 2);
    CHECK(notes == "told");
    for (const int setting : {LUA_GCSETGOAL, LUA_GCSETSTEPMUL, LUA_GCSETSTEPSIZE}) {
        lua_gc(L, setting, 150);
        CHECK(lua_gc(L, setting, 200) == 150);
    }
}

STATE_TEST("memory is charged to the thread's category") {
    void* context = nullptr;
    CHECK((lua_getallocf(L, &context) == Memory::allocate && context == &memory));
    lua_State* thread = spawn("big = table.create(10000, 0) for i = 1, 100 do big[i] = {} end");
    lua_setmemcat(thread, 7);
    lua_resume(thread, nullptr, 0);
    collect();
    CHECK(lua_totalbytes(L, 7) > 10000 * sizeof(double));
    CHECK(lua_totalbytes(L, 8) == 0);
    run("big = nil");
    collect();
    CHECK(lua_totalbytes(L, 7) < 1000);

    int64_t rate = -1;
    while (rate < 0)
        rate = lua_allocationrate(L);
    CHECK(rate > 0);
}

STATE_TEST("onallocate hears of each object as soon as it is set") {
    load(L, "for i = 1, 50 do last = {} end");
    lua_callbacks(L)->onallocate = [](lua_State* L, size_t, size_t) { journal(L) += '.'; };
    lua_newuserdata(L, 1);
    CHECK(notes == ".");
    lua_pop(L, 1);
    lua_call(L, 0, 0);
    CHECK(notes.size() > 50);
}

STATE_TEST("a memory dump lists objects and their references") {
    lua_setmemcat(L, 3);
    run("marker = {'a\"\\255'}");
    const kalua::test::TemporaryFolder folder;
    FILE* file = std::fopen((folder / "dump").string().c_str(), "wb");
    REQUIRE(file != nullptr);
    lua_memorydump(
        L, file, [](lua_State*, uint8_t category) { return category == 3 ? "scripts" : "other"; });
    REQUIRE(std::fclose(file) == 0);
    const std::string dump = kalua::test::readFile(folder / "dump");

    lua_getglobal(L, "marker");
    lua_rawgeti(L, 1, 1);
    const std::string item =
        lua_pushfstring(L, "\"0x%llx\"", std::bit_cast<unsigned long long>(lua_topointer(L, 2)));
    CHECK_THAT(dump, Catch::Contains(item + R"(:{"type":"string","cat":3,)"));
    CHECK_THAT(dump, Catch::Contains(R"("data":"a\u0022\u00ff")"));
    CHECK_THAT(dump, Catch::Contains("\"array\":[" + item + "]"));
    CHECK_THAT(dump, Catch::Contains(R"("name":"scripts")"));
}

STATE_TEST("the verifier accepts a stressed heap") {
    vm::Collector& collector = L->global->collector;
    collector.isStressed = true; // it verifies after each collection, and aborts on a fault
    collector.schedule();
    CHECK(run(kChurn) == kChurnResult);
    CHECK((collector.minorCollections > 100 && collector.majorCollections > 10));
    CHECK(verdict(L) == "null");
}

STATE_TEST("the verifier accepts the heap between the steps of a major collection") {
    lua_gc(L, LUA_GCSTOP, 0);
    lua_callbacks(L)->interrupt = [](lua_State* L, int) {
        if (journal(L).append(1, '.').size() % 64 != 0)
            return;
        lua_gc(L, LUA_GCSTEP, 16);
        if (const char* fault = vm::verifyHeap(*L->global))
            luaL_error(L, "%s", fault);
    };
    CHECK(run(kChurn) == kChurnResult);
    CHECK(L->global->collector.majorCollections > 0);
}

STATE_TEST("the verifier rejects a store that skipped the barrier") {
    load(L, "return {1}");
    lua_call(L, 0, 1);
    collect();
    vm::Table* old = L->base[0].asTable();
    old->array[1] = vm::Value::of(vm::newTable(L));
    CHECK_THAT(verdict(L), Catch::Contains("skipped the barrier"));
    vm::writeBarrier(L, old, old->array[1]);
    CHECK(verdict(L) == "null");
}

STATE_TEST("a huge table loses nothing if it changes between the slices of its scan") {
    const std::string change = GENERATE(
        "table.insert(list, 1, table.remove(list))", "table.insert(list, table.remove(list, 1))",
        "local first = list[1] table.move(list, 2, #list, 1) list[#list] = first",
        "list[1], list[#list] = list[#list], list[1]",
        "table.sort(list, function(a, b) return a[1] * round % 1009 < b[1] * round % 1009 end)",
        "local key, item = next(map) map[key] = nil map[-round] = item");
    CAPTURE(change);
    run("list, map, round = {}, {}, 0 "
        "for i = 1, 9000 do list[i], map[i + 0.5] = {i}, {i} end "
        "function change() round += 1 " +
        change + " end");
    collect();
    int steps = 0;
    for (bool hasEnded = false; !hasEnded; ++steps) {
        hasEnded = L->global->collector.stepMajor(16'000);
        lua_getglobal(L, "change");
        lua_call(L, 0, 0);
    }
    CHECK(steps > 20);
    CHECK(verdict(L) == "null");
    CHECK(run("local sum = 0 for _, items in {list, map} do "
              "for _, item in items do sum += item[1] end end return sum") == "81009000");
}

STATE_TEST("every store of the API keeps the barrier's invariant") {
    using Store = void (*)(lua_State*);
    // Each finds an old table, userdata, closure and thread at 1 to 4, and a young table on top.
    const Store stores[] = {
        [](auto* L) { lua_rawseti(L, 1, 1); },
        [](auto* L) { lua_setfield(L, 1, "x"); },
        [](auto* L) { lua_rawsetp(L, 1, L); },
        [](auto* L) { lua_setmetatable(L, 1); },
        [](auto* L) { lua_setmetatable(L, 2); },
        [](auto* L) { lua_setupvalue(L, 3, 1); },
        [](auto* L) { lua_setupvalue(L, 3, 2); },
        [](auto* L) { lua_setfenv(L, 3); },
        [](auto* L) { lua_setfenv(L, 4); },
        [](auto* L) { lua_ref(L, -1); },
        [](auto* L) { lua_xmove(L, lua_tothread(L, 4), 1); },
        [](auto* L) { lua_pushliteral(lua_tothread(L, 4), "never seen before"); },
        [](auto* L) { lua_tostring(lua_tothread(L, 4), 1); },
        [](auto* L) { lua_concat(lua_tothread(L, 4), 2); },
        [](auto* L) { luaL_sandboxthread(lua_tothread(L, 4)); },
    };
    for (const Store& store : stores) {
        INFO("store " << &store - stores);
        load(L, "local copied, cell = {}, 0 "
                "return {}, newproxy(), function() cell = copied end, coroutine.create(print)");
        lua_call(L, 0, 4);
        lua_settop(lua_tothread(L, 4), 0);
        pushIntegers(lua_tothread(L, 4), {12345, 678});
        collect();
        lua_newtable(L);
        store(L);
        CHECK(verdict(L) == "null");
        lua_settop(L, 0);
    }
}

STATE_TEST("a collection completes with all allocation refused") {
    // So wide that the gray stack would have to grow.
    lua_gc(L, LUA_GCSTOP, 0);
    run("wide, junk = {}, {} for i = 1, 50000 do wide[i], junk[i] = {{i}}, {{}} end junk = nil");
    const size_t before = lua_totalbytes(L, -1);
    memory.grants = 0;
    collect();
    memory.grants = SIZE_MAX;
    CHECK(lua_totalbytes(L, -1) < before * 2 / 3);
    CHECK(verdict(L) == "null");
    CHECK(run("local sum = 0 for _, t in wide do sum += t[1][1] end return sum") == "1250025000");
}

TEST_CASE("running out of memory at any request is an error, and leaks nothing") {
    lua_CompileOptions options{};
    options.debugLevel = 1;
    const std::string bytecode = compile(kChurn, options);
    bool finished = false;
    for (size_t grants = 0; !finished; ++grants) {
        INFO(grants << " requests granted");
        Memory memory{.grants = grants};
        if (lua_State* L = lua_newstate(Memory::allocate, &memory)) {
            const lua_CFunction open = [](lua_State* L) {
                luaL_openlibs(L);
                return 0;
            };
            finished = lua_cpcall(L, open, nullptr) == LUA_OK &&
                       luau_load(L, "=test", bytecode.data(), bytecode.size(), 0) == 0 &&
                       lua_pcall(L, 0, 1, 0) == LUA_OK;
            lua_gc(L, LUA_GCCOLLECT, 0);
            REQUIRE(verdict(L) == "null");
            memory.grants = SIZE_MAX;
            REQUIRE_THAT(lua_tostring(L, -1),
                         Catch::EndsWith(std::string(finished ? kChurnResult : "enough memory")));
            lua_close(L);
        }
        REQUIRE(memory.used == 0);
    }
}
