// A state for one test, with an allocator that the test can watch and starve.
#pragma once

#include "support/Host.h"

#include <catch2/catch.hpp>
#include <string>
#include <string_view>

/// What `tostring` gives for each value on the stack, joined by spaces. It empties the stack.
inline std::string drain(lua_State* L) {
    std::string text;
    for (int index = 1, top = lua_gettop(L); index <= top; ++index) {
        text.append(index > 1 ? " " : "").append(luaL_tolstring(L, index, nullptr));
        lua_pop(L, 1);
    }
    lua_settop(L, 0);
    return text;
}

inline void pushIntegers(lua_State* L, std::initializer_list<int> numbers) {
    for (const int number : numbers)
        lua_pushinteger(L, number);
}

/// Null becomes "null", so that a check can print it.
inline std::string text(const char* bytes) {
    return bytes != nullptr ? bytes : "null";
}

/// Where a test's callbacks, which cannot capture, write what they saw.
inline std::string& journal(lua_State* L) {
    return *static_cast<std::string*>(lua_callbacks(L)->userdata);
}

struct Fixture {
    Memory memory;
    std::string notes;
    lua_State* L = lua_newstate(Memory::allocate, &memory);
    lua_CompileOptions options{};

    Fixture() {
        options.optimizationLevel = 1;
        options.debugLevel = 1;
        lua_callbacks(L)->userdata = &notes;
        luaL_openlibs(L);
        lua_settop(L, 0);
    }
    Fixture(const Fixture&) = delete;
    Fixture& operator=(const Fixture&) = delete;

    ~Fixture() {
        lua_close(L);
        CHECK(memory.used == 0);
    }

    /// Pushes a chunk named "test".
    void load(lua_State* thread, std::string_view source) const {
        const std::string bytecode = compile(source, options);
        if (luau_load(thread, "=test", bytecode.data(), bytecode.size(), 0) != 0)
            FAIL(lua_tostring(thread, -1));
    }

    /// The results of a chunk that is given the whole stack as arguments, or its error.
    std::string run(std::string_view source) const { // NOLINT(modernize-use-nodiscard)
        load(L, source);
        lua_insert(L, 1);
        lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
        return drain(L);
    }

    /// The same for a C function named "f".
    std::string run(lua_CFunction function) const { // NOLINT(modernize-use-nodiscard)
        lua_pushcfunction(L, function, "f");
        lua_insert(L, 1);
        lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
        return drain(L);
    }

    void define(const char* name, lua_CFunction function,
                lua_Continuation continuation = nullptr) const {
        lua_pushcclosurek(L, function, name, 0, continuation);
        lua_setglobal(L, name);
    }

    /// A thread that is ready to run `source`, and is kept alive by a reference.
    [[nodiscard]] lua_State* spawn(std::string_view source) const {
        lua_State* thread = lua_newthread(L);
        lua_ref(L, -1);
        lua_pop(L, 1);
        load(thread, source);
        return thread;
    }

    void collect() const { lua_gc(L, LUA_GCCOLLECT, 0); }
};

#define STATE_TEST(name) TEST_CASE_METHOD(Fixture, name)
