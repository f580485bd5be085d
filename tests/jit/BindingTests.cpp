// Declared bindings give the same results and errors in each tier.
#include "Native.h"
#include "support/Declared.h"

namespace {

using namespace declared;

constexpr int kOwnerTag = 3;

struct Owner {
    std::shared_ptr<int> owned;

    explicit Owner(std::shared_ptr<int> thing) : owned(std::move(thing)) {
        if (owned == nullptr)
            throw std::invalid_argument("nothing to own");
    }
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() { CHECK(owned != nullptr); }

    [[nodiscard]] int32_t find(std::string_view key) const {
        return *owned + static_cast<int32_t>(key.size());
    }
    void store(int32_t index, int32_t value) const { *owned = index * value; }
    [[nodiscard]] int32_t get() const noexcept { return *owned; }
};

double oddNan() noexcept {
    return std::bit_cast<double>(~uint64_t{0});
}

int32_t nextTicket() noexcept {
    static int32_t last = 0;
    return ++last;
}

struct Declared : AnyTier {
    Declared() {
        lua_pushvalue(L, LUA_GLOBALSINDEX);
        declareAll(L);
        addFunction<oddNan>(L, "oddNan", Purity::Pure);
        addFunction<nextTicket>(L, "nextTicket");
        lua_pop(L, 1);
    }

    /// The results of the last of many runs of `body`, which has a new Body in `b`.
    [[nodiscard]] std::string often(const std::string& body) const {
        return runNative("local function f(b) " + body +
                         " end for _ = 1, 2000 do f(newBody()) end return f(newBody())");
    }

    /// The same, where `x` is `usual` in all runs but the last, and `odd` in that.
    [[nodiscard]] std::string atLast(const std::string& body, const std::string& usual,
                                     const std::string& odd) const {
        return runNative("local function f(b, x) " + body +
                         " end for _ = 1, 2000 do f(newBody(), " + usual +
                         ") end return f(newBody(), " + odd + ")");
    }
};

/// How a vector's text ends.
const std::string kLastLane = LUA_VECTOR_SIZE == 4 ? ", 0" : "";

#define BINDING_TEST(name) TEST_CASE_METHOD(Declared, name)

} // namespace

BINDING_TEST("declared fields of each kind load and store") {
    const std::string all =
        "return b.IsAwake, b.Id, b.Mask, b.Mass, b.Age, b.Ticks, b.Position, b.Kind, typeof(b)";
    CHECK(often(all) ==
          "true -7 4294967295 0.5 0.25 1152921504606846976 1, 2, 3" + kLastLane + " 4 Body");
    CHECK(often("b.IsAwake, b.Id, b.Mask, b.Mass, b.Age = false, -3.9, -2, 0.1, 1e300 "
                "b.Ticks = integer.neg(b.Ticks) b.Position += vector.one " +
                all) == "false -3 4294967294 0.10000000149011612 1e+300 -1152921504606846976 "
                        "2, 3, 4" +
                            kLastLane + " 4 Body");
    CHECK(often("local key = ('Id'):rep(1) b[key] += 1 return b[key]") == "-6");
}

BINDING_TEST("a field's load sees each store, by any name") {
    CHECK(often("local before = b.Birth b.Age = 2 return before, b.Birth") == "0.25 2");
    CHECK(often("local sum = 0 for _ = 1, 4 do sum += b.Mass b:Grow(1) end return sum") == "8");
    CHECK(often("local sum = 0 for _ = 1, 4 do sum += b:Weight(2) b.Mass += 1 end return sum") ==
          "16");
}

BINDING_TEST("any NaN of the host's is a number") {
    CHECK(often("b.MassBits, b.AgeBits = -1, integer.create(-1) "
                "local t = { b.Mass, b.Age, oddNan() } "
                "return type(t[1]), type(t[2]), type(t[3]), t[2] ~= t[2]") ==
          "number number number true");
}

BINDING_TEST("declared functions take and give each kind") {
    CHECK(often("return scale(b.Position, 2)") == "2, 4, 6" + kLastLane);
    CHECK(often("return mix(true, -1, -1, integer.create(5)), mix(false, 1, 2, b.Ticks)") ==
          "4294967299 1152921504606846973");
    CHECK(often("return sumOfTen(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'extra')") == "55");
    CHECK(often("local p = newPair(1, 2) + newPair(3, 4) return p.X, p.Y, typeof(p)") ==
          "4 6 Pair");
    CHECK(often("return select('#', b:Rename('four')), b.Id, b:Count(1, 2), b.Weight(b, 4)") ==
          "0 4 3 2");
    CHECK(often("return rawequal(newPair(1, 2), newPair(1, 2))") == "false");
    CHECK(often("local first = nextTicket() nextTicket() return nextTicket() - first") == "2");
}

BINDING_TEST("arguments are coerced and checked as the auxiliary library does it") {
    CHECK(atLast("return b:Weight(x)", "1", "'4'") == "2");
    CHECK(atLast("b:Rename(x) return b.Id", "'a'", "125") == "3");
    CHECK(atLast("return b:Weight(x)", "1", "{}") ==
          "test:1: invalid argument #2 to 'Weight' (number expected, got table)");
    CHECK(atLast("return x and b:Weight(1) or b:Weight()", "true", "false") ==
          "test:1: missing argument #2 to 'Weight' (number expected)");
    CHECK(atLast("return b.Weight(x, 1)", "newBody()", "newPair(1, 2)") ==
          "test:1: invalid argument #1 to 'Weight' (Body expected, got Pair)");
    CHECK(atLast("return mix(x, 1, 2, b.Ticks)", "true", "nil") ==
          "test:1: invalid argument #1 to 'mix' (boolean expected, got nil)");
    CHECK(atLast("b.Position = x", "vector.one", "1") ==
          "test:1: invalid argument #3 to '__newindex' (vector expected, got number)");
    CHECK(atLast("return newPair(1, 2) + x", "newPair(1, 2)", "1") ==
          "test:1: invalid argument #2 to '__add' (Pair expected, got number)");
}

BINDING_TEST("members that are missing or read-only are errors") {
    CHECK(atLast("return x.Mass", "newBody()", "newPair(1, 2)") ==
          "test:1: attempt to index Pair with 'Mass'");
    for (const std::string name : {"Birth", "Kind", "Grow"})
        CHECK(
            often("return select(2, pcall(function() b." + name + " = 1 end)), b.Birth, b.Kind") ==
            "test:1: attempt to modify the readonly member '" + name + "' of Body 0.25 4");
    CHECK(often("return getmetatable(b)") == "The metatable is locked");
}

BINDING_TEST("an exception of a declared function is an error") {
    CHECK(atLast("return pcall(function() b:Rename(x) end)", "'a'", "''") ==
          "false a name is needed");
    CHECK(often("return (pcall(function() b:Rename('') end)), b.Id") == "false -7");
}

BINDING_TEST("a debugger sees the exception of a declared function, in its frame") {
    lua_callbacks(L)->debugprotectederror = [](lua_State* thread) {
        lua_Debug frame;
        journal(thread) += lua_getinfo(thread, 0, "n", &frame) != 0 ? text(frame.name) : "";
    };
    lua_State* thread = lua_newthread(L);
    admit(thread, R"(
        local function f(b, name) b:Rename(name) end
        for i = 1, 2000 do pcall(f, newBody(), if i < 2000 then "a" else "") end)");
    CHECK(lua_resume(thread, nullptr, 0) == LUA_OK);
    CHECK(notes == "Rename");
}

BINDING_TEST("a userdata whose metatable the host has changed has no declared fields") {
    define("strip", [](lua_State* thread) {
        lua_pushnil(thread);
        lua_setmetatable(thread, 1);
        return 1;
    });
    CHECK_THAT(atLast("local id = b.Id if x then strip(b) end return id + b.Id", "false", "true"),
               Catch::StartsWith("test:1: attempt to index userdata"));
}

BINDING_TEST("a type's own __index and __newindex get the keys that were not declared") {
    std::string name = "Fail";
    kalua::UserdataType<Owner>(L, kOwnerTag, "Owner")
        .method<&Owner::find>("__index")
        .method<&Owner::store>("__newindex")
        .method<&Owner::get>("Get")
        .method(name.c_str(), [](lua_State* thread) { return luaL_checkinteger(thread, 2); });
    name = "Gone";
    kalua::pushUserdata<Owner>(L, std::make_shared<int>());
    lua_setglobal(L, "owner");
    CHECK(often("owner[2] = 5 return owner.abc, owner:Get()") == "13 10");
    CHECK(often("return select(2, pcall(owner.Fail, owner))") ==
          "missing argument #2 to 'Fail' (number expected)");
}

BINDING_TEST("a declared function that is copied by its address is an error to call") {
    lua_getglobal(L, "oddNan");
    const lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    CHECK(run(function) == "a declared function cannot be copied with lua_tocfunction");
}

BINDING_TEST("a declaration that contradicts another is an error") {
    CHECK(run([](lua_State* thread) {
              kalua::UserdataType<Owner>(thread, kBodyTag, "Owner");
              return 0;
          }) == "the tag of Owner is that of Body");
    CHECK(run([](lua_State* thread) {
              kalua::UserdataType<Pair>(thread, kOwnerTag, "Twin");
              return 0;
          }) == "the type of Twin has been declared before");
    CHECK(run([](lua_State* thread) {
              kalua::UserdataType<Owner>(thread, kOwnerTag, "Owner")
                  .field<double>("Past", sizeof(Owner) - 4);
              return 0;
          }) == "the field 'Past' lies outside Owner");
}

STATE_TEST("a declared type's destructor runs") {
    const auto owned = std::make_shared<int>();
    kalua::UserdataType<Owner>(L, kOwnerTag, "Owner");
    kalua::pushUserdata<Owner>(L, owned);
    CHECK(owned.use_count() == 2);
    CHECK_THROWS_AS(kalua::pushUserdata<Owner>(L, nullptr), std::invalid_argument);
    lua_settop(L, 0);
    collect();
    CHECK(owned.use_count() == 1);
}

STATE_TEST("a function cannot name a type before it is declared") {
    CHECK(run([](lua_State* thread) {
              kalua::pushFunction<newPair>(thread, "newPair");
              return 0;
          }) == "'newPair' uses a type that has not been declared");
}
