// The C API's stack, values, tables and userdata, and the helpers of lualib.h.
#include "Fixture.h"
#include "support/Vectors.h"

#include <bit>
#include <cmath>
#include <cstring>

STATE_TEST("values move about on the stack") {
    pushIntegers(L, {1, 2, 3, 4, 5});
    CHECK(lua_absindex(L, -2) == 4);
    CHECK(lua_absindex(L, LUA_GLOBALSINDEX) == LUA_GLOBALSINDEX);
    lua_insert(L, 2);
    lua_remove(L, -2);
    lua_pushvalue(L, 1);
    lua_replace(L, 3);
    lua_settop(L, 5);
    CHECK(lua_isnone(L, 6));
    CHECK(drain(L) == "1 5 1 4 nil");

    lua_State* other = lua_newthread(L);
    pushIntegers(L, {7, 8, 9});
    lua_xmove(L, other, 2);
    lua_xpush(L, other, -1);
    CHECK(drain(other) == "8 9 7");
    CHECK(lua_gettop(L) == 2);
}

STATE_TEST("the stack grows as values are pushed") {
    for (int number = 1; number <= 1000; ++number)
        lua_pushinteger(L, number);
    CHECK(lua_tointeger(L, 1) + lua_tointeger(L, -1) == 1001);
    CHECK(lua_checkstack(L, LUAI_MAXCSTACK - 999) == 0);
    memory.grants = 0;
    CHECK(lua_checkstack(L, 5000) == 0);
    memory.grants = SIZE_MAX;
    CHECK(lua_checkstack(L, 5000) == 1);
    lua_rawcheckstack(L, 2 * LUAI_MAXCSTACK);
    memory.grants = 0;
    lua_settop(L, 2 * LUAI_MAXCSTACK);
    CHECK(lua_isnil(L, -1));
}

STATE_TEST("each type is pushed and recognized") {
    lua_pushnil(L);
    lua_pushboolean(L, 2);
    lua_pushlightuserdata(L, &notes);
    lua_pushnumber(L, 0.5);
    lua_pushinteger64(L, INT64_MIN);
    pushVector(L, 1, 2, 3);
    lua_pushliteral(L, "a\0b");
    lua_newtable(L);
    lua_getglobal(L, "print");
    void* data = lua_newuserdata(L, 5);
    CHECK(lua_pushthread(L) == 1);
    auto* bytes = static_cast<char*>(lua_newbuffer(L, 7));
    for (int type = LUA_TNIL; type <= LUA_TBUFFER; ++type) {
        CHECK(lua_type(L, type + 1) == type);
        notes.append(lua_typename(L, type)).append(" ");
    }
    CHECK(notes == "nil boolean userdata number integer vector string table function userdata "
                   "thread buffer ");
    CHECK(text(luaL_typename(L, 13)) == "no value");

    CHECK((!lua_toboolean(L, 1) && lua_toboolean(L, 2) && !lua_toboolean(L, 13)));
    CHECK((lua_isuserdata(L, 3) && lua_isuserdata(L, 10) && !lua_isuserdata(L, 12)));
    CHECK((lua_touserdata(L, 3) == &notes && lua_topointer(L, 3) == &notes));
    CHECK((lua_touserdata(L, 10) == data && lua_tolightuserdata(L, 10) == nullptr));
    CHECK((lua_isinteger64(L, 5) && !lua_isinteger64(L, 4) && !lua_isnumber(L, 5)));
    CHECK(lua_tointeger64(L, 5, nullptr) == INT64_MIN);
    CHECK((lua_tovector(L, 6)[2] == 3 && lua_tovector(L, 4) == nullptr));
    CHECK((lua_iscfunction(L, 9) && !lua_isLfunction(L, 9) && lua_tocfunction(L, 9) != nullptr));
    CHECK((lua_tothread(L, 11) == L && lua_tothread(L, 10) == nullptr));
    CHECK((lua_tobuffer(L, 12, nullptr) == bytes && bytes[6] == 0));
    CHECK((lua_objlen(L, 7) == 3 && lua_objlen(L, 10) == 5 && lua_objlen(L, 12) == 7));
    CHECK((lua_topointer(L, 4) == nullptr && lua_topointer(L, 8) != nullptr));
}

STATE_TEST("numbers and strings convert") {
    int converted = 0;
    lua_pushstring(L, " 0x10 ");
    lua_pushnumber(L, -1.5);
    lua_pushstring(L, "1x");
    CHECK((lua_tonumberx(L, 1, &converted) == 16 && converted == 1));
    CHECK((lua_tointegerx(L, 3, &converted) == 0 && converted == 0));
    CHECK((lua_tointeger(L, 2) == -1 && lua_tounsigned(L, 2) == UINT32_MAX));
    CHECK((luaL_checkunsigned(L, 1) == 16 && lua_isstring(L, 2)));
    CHECK(text(lua_tostring(L, 2)) == "-1.5");
    CHECK(lua_type(L, 2) == LUA_TSTRING);
    lua_pushunsigned(L, UINT32_MAX);
    lua_concat(L, 3);
    lua_concat(L, 0);
    lua_pushstring(L, nullptr);
    CHECK(text(lua_pushfstring(L, "%s=%d", "x", 3)) == "x=3");
    CHECK(drain(L) == " 0x10  -1.51x4294967295  nil x=3");
}

static std::string formatThroughList(lua_State* L, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char* formatted = lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    return formatted;
}

STATE_TEST("formatted text is not cut short") {
    CHECK(std::strlen(lua_pushfstring(L, "%2000d", 1)) == 2000);
    CHECK(formatThroughList(L, "%1000d%s", 1, "end") == std::string(999, ' ') + "1end");
}

STATE_TEST("any NaN from the host is a number") {
    for (uint64_t top = 0xFFF8; top <= 0xFFFF; ++top) {
        lua_pushnumber(L, std::bit_cast<double>(top << 48 | 0x1234));
        CHECK((lua_type(L, -1) == LUA_TNUMBER && std::isnan(lua_tonumber(L, -1))));
    }
}

STATE_TEST("a string's bytes stay put while scripts append to it") {
    load(L, "local s = '' for i = 1, 100 do s ..= 'abc' end return s");
    lua_call(L, 0, 1);
    const char* bytes = lua_tostring(L, 1);
    lua_ref(L, 1);
    CHECK(run("local s = ... for i = 1, 100 do s ..= 'x' end return #s") == "400");
    collect();
    CHECK(std::strlen(bytes) == 300);
}

STATE_TEST("comparisons use metamethods unless raw") {
    load(L,
         "local m = {__eq = function() return true end, __lt = function(a, b) return a[1] < b[1] "
         "end} return setmetatable({1}, m), setmetatable({2}, m)");
    lua_call(L, 0, 2);
    CHECK((lua_equal(L, 1, 2) && !lua_rawequal(L, 1, 2) && lua_rawequal(L, 1, 1)));
    CHECK((lua_lessthan(L, 1, 2) && !lua_lessthan(L, 2, 1)));
    CHECK((!lua_equal(L, 3, 3) && !lua_rawequal(L, 3, 3) && !lua_lessthan(L, 1, 3)));
}

STATE_TEST("table access uses metamethods unless raw") {
    load(L, "return setmetatable({}, {__index = function(_, k) return k .. '?' end,"
            "__newindex = function(t, k, v) rawset(t, k, v * 2) end})");
    lua_call(L, 0, 1);
    lua_pushinteger(L, 1);
    lua_setfield(L, 1, "a");
    lua_pushinteger(L, 2);
    lua_rawsetfield(L, 1, "b");
    pushIntegers(L, {10, 3});
    lua_settable(L, 1);
    pushIntegers(L, {11, 4});
    lua_rawset(L, 1);
    lua_pushinteger(L, 5);
    lua_rawseti(L, 1, -1);
    lua_pushinteger(L, 6);
    lua_rawsetptagged(L, 1, &notes, 2);

    CHECK(lua_getfield(L, 1, "a") == LUA_TNUMBER);
    CHECK(lua_getfield(L, 1, "c") == LUA_TSTRING);
    CHECK(lua_rawgetfield(L, 1, "c") == LUA_TNIL);
    lua_rawgetfield(L, 1, "b");
    lua_pushinteger(L, 12);
    lua_gettable(L, 1);
    lua_pushinteger(L, 10);
    lua_rawget(L, 1);
    lua_rawgeti(L, 1, 11);
    lua_rawgeti(L, 1, -1);
    lua_rawgetptagged(L, 1, &notes, 2);
    lua_rawgetp(L, 1, &notes);
    lua_remove(L, 1);
    CHECK(drain(L) == "2 c? nil 2 12? 6 4 5 6 nil");
}

STATE_TEST("both ways of iterating visit items, then other keys in order of insertion") {
    load(L, "local t = {10, 20, z = 1, a = 2} t[true] = 3 return t");
    lua_call(L, 0, 1);
    lua_State* pairs = lua_newthread(L);
    for (int cursor = 0; (cursor = lua_rawiter(L, 1, cursor)) >= 0;)
        lua_xmove(L, pairs, 2);
    CHECK(drain(pairs) == "1 10 2 20 z 1 a 2 true 3");
    for (lua_pushnil(L); lua_next(L, 1) != 0;)
        lua_xmove(L, pairs, 1);
    CHECK(drain(pairs) == "10 20 1 2 3");
    CHECK(lua_gettop(L) == 2);
}

STATE_TEST("tables are cloned, cleared and frozen") {
    lua_createtable(L, 2, 300);
    lua_pushinteger(L, 1);
    lua_rawseti(L, 1, 1);
    lua_setreadonly(L, 1, 1);
    lua_clonetable(L, 1);
    CHECK((lua_getreadonly(L, 1) && !lua_getreadonly(L, 2) && lua_objlen(L, 2) == 1));
    lua_cleartable(L, 2);
    CHECK((lua_objlen(L, 1) == 1 && lua_objlen(L, 2) == 0));

    using Write = void (*)(lua_State*);
    const Write write = GENERATE(
        as<Write>(), +[](lua_State* L) { lua_rawseti(L, 1, 1); },
        +[](lua_State* L) { lua_rawsetfield(L, 1, "x"); },
        +[](lua_State* L) { lua_setfield(L, 1, "x"); }, +[](lua_State* L) { lua_rawsetp(L, 1, L); },
        +[](lua_State* L) { lua_cleartable(L, 1); }, +[](lua_State* L) { lua_setmetatable(L, 1); });
    CHECK_THROWS_WITH(write(L), "attempt to modify a readonly table");
}

STATE_TEST("values other than tables and userdata share a metatable") {
    lua_pushboolean(L, 1);
    CHECK(lua_getmetatable(L, 1) == 0);
    load(L, "return {__index = {x = 7}, __len = function(b) return b and 1 or 0 end}");
    lua_call(L, 0, 1);
    lua_setmetatable(L, 1);
    CHECK(luaL_getmetafield(L, 1, "__call") == 0);
    CHECK(luaL_getmetafield(L, 1, "__index") == 1);
    lua_pop(L, 1);
    CHECK(luaL_callmeta(L, 1, "__len") == 1);
    CHECK(run("local b, n = ... return (not b).x, n") == "7 1");
}

STATE_TEST("userdata have tags, metatables and destructors") {
    lua_setuserdatadtor(L, 3,
                        [](lua_State* L, void* data) { journal(L) += *static_cast<char*>(data); });
    CHECK((lua_getuserdatadtor(L, 3) != nullptr && lua_getuserdatadtor(L, 4) == nullptr));
    CHECK(luaL_newmetatable(L, "Point") == 1);
    lua_pushliteral(L, "Point");
    lua_setfield(L, -2, "__type");
    lua_setuserdatametatable(L, 3);
    CHECK(luaL_newmetatable(L, "Point") == 0);
    lua_getuserdatametatable(L, 3);
    CHECK(lua_rawequal(L, 1, 2));
    CHECK(text(lua_getuserdataname(L, 3)) + lua_getuserdataname(L, 4) == "Pointuserdata");
    lua_settop(L, 0);

    auto* first = static_cast<char*>(lua_newuserdatataggedwithmetatable(L, 1, 3));
    *first = 'a';
    *static_cast<char*>(lua_newuserdatatagged(L, 5000, 4)) = 'b';
    lua_setuserdatatag(L, 2, 3);
    *static_cast<std::string**>(lua_newuserdatadtor(
        L, sizeof(void*), [](void* data) { **static_cast<std::string**>(data) += 'c'; })) = &notes;
    CHECK((luaL_checkudata(L, 1, "Point") == first && luaL_checkudatatagged(L, 1, 3) == first));
    CHECK((lua_touserdatatagged(L, 1, 4) == nullptr && lua_userdatatag(L, 2) == 3));
    CHECK(text(luaL_typename(L, 1)) == "Point");
    for (const char* destroyed : {"", "c", "cb", "cba"}) {
        collect();
        CHECK(notes == destroyed);
        lua_settop(L, std::max(lua_gettop(L) - 1, 0));
    }
}

STATE_TEST("userdata are aligned, and limited in size") {
    for (size_t size = 0; size < 4000; size += 13) {
        CHECK(reinterpret_cast<uintptr_t>(lua_newuserdata(L, size)) % 16 == 0);
        lua_pop(L, 1);
    }
    CHECK_THROWS_WITH(lua_newuserdatadtor(L, SIZE_MAX, [](void*) {}),
                      "memory allocation error: block too big");
}

STATE_TEST("light userdata differ by tag") {
    auto* wide = reinterpret_cast<void*>(UINTPTR_MAX);
    lua_setlightuserdataname(L, 1, "Handle");
    CHECK(text(lua_getlightuserdataname(L, 1)) + text(lua_getlightuserdataname(L, 2)) ==
          "Handlenull");
    for (const int tag : {0, 0, 1, 1})
        lua_pushlightuserdatatagged(L, wide, tag);
    CHECK((lua_lightuserdatatag(L, 3) == 1 && lua_tolightuserdata(L, 3) == wide));
    CHECK((lua_tolightuserdatatagged(L, 1, 0) == wide && !lua_tolightuserdatatagged(L, 1, 1)));
    CHECK(run("local a, b, c, d = ... return a == b, b == c, ({[c] = 1})[d], typeof(d)") ==
          "true false 1 Handle");
}

STATE_TEST("a method call gives __namecall its name and atom") {
    lua_callbacks(L)->useratom = [](lua_State*, const char* name, size_t) -> int16_t {
        return std::strcmp(name, "known") == 0 ? 9 : -1;
    };
    lua_newuserdata(L, 0);
    lua_newtable(L);
    const lua_CFunction namecall = [](lua_State* L) {
        int atom = 0;
        const int offset = luaL_checkinteger(L, 2);
        lua_pushstring(L, lua_namecallatom(L, &atom));
        lua_pushinteger(L, atom + offset);
        return 2;
    };
    lua_pushcfunction(L, namecall, "__namecall");
    lua_setfield(L, -2, "__namecall");
    lua_setmetatable(L, 1);
    lua_setglobal(L, "u");
    CHECK(run("return u:known(100)") == "known 109");
    CHECK(run("return u:other(100)") == "other 99");
    CHECK(run("u:known()") == "test:1: missing argument #2 to 'known' (number expected)");

    int atom = 0;
    pushIntegers(L, {1});
    lua_pushliteral(L, "known");
    CHECK(lua_tostringatom(L, 1, &atom) == nullptr);
    CHECK((lua_tostringatom(L, 2, &atom) != nullptr && atom == 9));
}

STATE_TEST("argument errors name the function and the problem") {
    using Check = void (*)(lua_State*);
    static constexpr const char* kOptions[] = {"a", "b", nullptr};
    const std::pair<Check, const char*> cases[] = {
        {[](auto* L) { luaL_checknumber(L, 1); }, "(number expected, got string)"},
        {[](auto* L) { luaL_optinteger(L, 1, 0); }, "(number expected, got string)"},
        {[](auto* L) { luaL_checkinteger64(L, 1); }, "(integer expected, got string)"},
        {[](auto* L) { luaL_checkboolean(L, 1); }, "(boolean expected, got string)"},
        {[](auto* L) { luaL_checkvector(L, 1); }, "(vector expected, got string)"},
        {[](auto* L) { luaL_checkbuffer(L, 1, nullptr); }, "(buffer expected, got string)"},
        {[](auto* L) { luaL_checktype(L, 1, LUA_TTABLE); }, "(table expected, got string)"},
        {[](auto* L) { luaL_checkudata(L, 1, "Point"); }, "(Point expected, got string)"},
        {[](auto* L) { luaL_checkudatatagged(L, 1, 1); }, "(userdata expected, got string)"},
        {[](auto* L) { luaL_checkoption(L, 1, nullptr, kOptions); }, "(invalid option 'z')"},
        {[](auto* L) { luaL_argcheck(L, false, 1, "too late"); }, "(too late)"},
    };
    for (const auto& [check, problem] : cases) {
        lua_pushliteral(L, "z");
        lua_pushlightuserdata(L, reinterpret_cast<void*>(check));
        CHECK(run([](lua_State* L) {
                  reinterpret_cast<Check>(lua_touserdata(L, 2))(L);
                  return 0;
              }) == text("invalid argument #1 to 'f' ") + problem);
    }
    CHECK_THROWS_WITH(luaL_checkany(L, 2), "missing argument #2");
    CHECK_THROWS_WITH(luaL_checkstring(L, 9), "missing argument #9 (string expected)");
    CHECK_THROWS_WITH(luaL_checkstack(L, 9000, "why"), "stack overflow (why)");
    CHECK(luaL_checkoption(L, 9, "b", kOptions) == 1);
}

STATE_TEST("optional arguments fall back on nil and on nothing") {
    lua_pushnil(L);
    const int index = GENERATE(1, 2);
    const float vector[3] = {};
    size_t size = 0;
    CHECK((luaL_optnumber(L, index, 0.5) == 0.5 && luaL_optinteger(L, index, -2) == -2));
    CHECK((luaL_optunsigned(L, index, 3) == 3 && luaL_optinteger64(L, index, 4) == 4));
    CHECK((luaL_optboolean(L, index, 1) == 1 && luaL_optvector(L, index, vector) == vector));
    CHECK((text(luaL_optlstring(L, index, "abc", &size)) == "abc" && size == 3));
}

STATE_TEST("a string builder outgrows its buffer") {
    const int rounds = GENERATE(1, 1000);
    std::string expected;
    lua_pushboolean(L, 1);
    luaL_Strbuf builder;
    luaL_buffinit(L, &builder);
    for (int round = 0; round < rounds; ++round) {
        luaL_addchar(&builder, '<');
        luaL_addstring(&builder, "ab");
        lua_pushinteger(L, round);
        luaL_addvalue(&builder);
        luaL_addvalueany(&builder, 1);
        expected.append("<ab").append(std::to_string(round)).append("true");
        if (round % 100 == 0)
            collect();
    }
    luaL_pushresult(&builder);
    lua_remove(L, 1);
    CHECK(drain(L) == expected);

    std::memset(luaL_buffinitsize(L, &builder, rounds), 'x', rounds);
    luaL_pushresultsize(&builder, rounds);
    CHECK(drain(L) == std::string(rounds, 'x'));
    luaL_buffinit(L, &builder);
    CHECK_THROWS_WITH(luaL_prepbuffsize(&builder, size_t{1} << 31),
                      "memory allocation error: block too big");
}

STATE_TEST("libraries are registered by a dotted path") {
    const luaL_Reg functions[] = {{"top", lua_gettop}, {nullptr, nullptr}};
    luaL_register(L, "outer.inner", functions);
    CHECK(run("return ... == outer.inner, outer.inner.top(5)") == "true 5");
    CHECK(text(luaL_findtable(L, LUA_GLOBALSINDEX, "math.pi.x", 0)) == "pi.x");
    CHECK(lua_gettop(L) == 0);
    CHECK_THROWS_WITH(luaL_register(L, "print", functions), "name conflict for module 'print'");
}

STATE_TEST("a sandbox freezes what threads share") {
    luaL_sandbox(L);
    for (const char* source : {"x = 1", "math.pi = 3", "getmetatable('').x = 1"})
        CHECK(run(source) == "test:1: attempt to modify a readonly table");
    for (int repeat = 0; repeat < 2; ++repeat) {
        lua_State* thread = lua_newthread(L);
        luaL_sandboxthread(thread);
        load(thread, "x = (x or 0) + math.abs(-1) return x");
        CHECK(lua_resume(thread, nullptr, 0) == LUA_OK);
        CHECK(drain(thread) == "1");
    }
}

STATE_TEST("a key scrambles the addresses that scripts see") {
    CHECK(lua_encodepointer(L, 100) == 100);
    lua_setpointerencodekey(L, 3, 5, 7, 11);
    CHECK(lua_encodepointer(L, 100) == 304);
    lua_pushlightuserdata(L, reinterpret_cast<void*>(100));
    CHECK(drain(L) == "userdata: 0x0000000000000130");
}
