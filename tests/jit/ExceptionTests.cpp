// A host's own C++ exceptions, thrown under native code.
#include "Native.h"

namespace {

struct Refusal {
    int code;
};

/// Writes its name in the journal when it is destroyed by unwinding.
struct Witness {
    lua_State* L;
    const char* name;

    ~Witness() { journal(L) += std::uncaught_exceptions() > 0 ? name : ""; }
};

int refuse(lua_State* L) {
    const Witness witness{L, "refuse "};
    if (const int code = luaL_checkinteger(L, 1); code != 0)
        throw Refusal{code};
    return 0;
}

/// Puts a frame of the host's between two of Luau's.
int relay(lua_State* L) {
    const Witness witness{L, "relay "};
    lua_call(L, 1, 0);
    return 0;
}

} // namespace

TEST_CASE_METHOD(AnyTier, "a host's exception reaches it through hot code, and destructors run") {
    define("refuse", refuse);
    define("relay", relay);
    admit(L, R"(
        local function inner(code) for i = 1, 20 do refuse(if i == 20 then code else 0) end end
        local function outer(code) for i = 1, 9 do relay(inner, if i == 9 then code else 0) end end
        return outer)");
    lua_call(L, 0, 1);
    const auto codeThrownFor = [&](int code) {
        try {
            const Witness witness{L, "caller"};
            lua_pushvalue(L, 1);
            lua_pushinteger(L, code);
            return lua_pcall(L, 1, 0, 0) == LUA_OK ? 0 : -1;
        } catch (const Refusal& refusal) {
            return refusal.code;
        }
    };
    for (int warmUp = 0; warmUp < 2000; ++warmUp)
        REQUIRE(codeThrownFor(0) == 0);
    if (jit.mode != kalua::JitMode::Off)
        for (const char* name : {"inner", "outer"})
            REQUIRE(rowOf(report(), name).asmCount > 0);

    for (int code = 1; code <= 3; ++code) {
        notes.clear();
        CHECK(codeThrownFor(code) == code);
        CHECK(notes == "refuse relay caller");
        CHECK(lua_gettop(L) == 1);
        CHECK(codeThrownFor(0) == 0);
    }
}
