// What a game's scripts ask of their host, a scenario at a time. The same file builds against any
// implementation of the C API. Where kalua/Bindings.h exists, the scenarios marked "declared" use
// that, and elsewhere they do the same work through the C API.
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#if __has_include("kalua/Bindings.h")
#include "kalua/Bindings.h"
#define HAS_BINDINGS
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <new>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int kRounds = 5;
constexpr int kScripts = 1000;

enum Tag : uint8_t { kPart = 1, kPair, kCounter, kDeclaredPart, kDeclaredPair };
enum Atom : uint8_t { kPosition, kHealth, kDamage, kX, kY, kDot, kAtomCount };
constexpr std::array<std::string_view, kAtomCount> kAtoms{"Position", "Health", "Damage",
                                                          "X",        "Y",      "Dot"};

struct Part {
    std::array<float, 3> position{};
    double health = 100;

    double damage(double amount) noexcept { return health -= amount; }
};

struct Pair {
    double x = 0;
    double y = 0;

    [[nodiscard]] double dot(const Pair& other) const noexcept { return x * other.x + y * other.y; }
    [[nodiscard]] Pair plus(const Pair& other) const noexcept { return {x + other.x, y + other.y}; }
    [[nodiscard]] Pair times(double scale) const noexcept { return {x * scale, y * scale}; }
};

double distance(double x, double y) noexcept {
    return std::sqrt(x * x + y * y);
}

// The plain C API, as engines use it: tagged userdata, and atoms for names.

int16_t atomOf(lua_State* /*L*/, const char* text, size_t size) {
    const auto* found = std::ranges::find(kAtoms, std::string_view(text, size));
    return static_cast<int16_t>(found != kAtoms.end() ? found - kAtoms.begin() : -1);
}

template <typename T>
T& check(lua_State* L, int argument, int tag) {
    void* data = lua_touserdatatagged(L, argument, tag);
    if (data == nullptr)
        luaL_typeerror(L, argument, "userdata");
    return *static_cast<T*>(data);
}

template <typename T>
int pushNew(lua_State* L, const T& value, int tag) {
    new (lua_newuserdatataggedwithmetatable(L, sizeof(T), tag)) T(value);
    return 1;
}

int memberAt(lua_State* L) {
    int atom = -1;
    lua_tostringatom(L, 2, &atom);
    return atom;
}

int methodCalled(lua_State* L) {
    int atom = -1;
    lua_namecallatom(L, &atom);
    return atom;
}

template <int tag>
int indexPart(lua_State* L) {
    const Part& part = check<Part>(L, 1, tag);
    switch (memberAt(L)) {
    case kPosition: lua_pushvector(L, part.position[0], part.position[1], part.position[2]); break;
    case kHealth: lua_pushnumber(L, part.health); break;
    default: luaL_error(L, "no such member");
    }
    return 1;
}

template <int tag>
int assignPart(lua_State* L) {
    Part& part = check<Part>(L, 1, tag);
    switch (memberAt(L)) {
    case kPosition: std::copy_n(luaL_checkvector(L, 3), 3, part.position.begin()); break;
    case kHealth: part.health = luaL_checknumber(L, 3); break;
    default: luaL_error(L, "no such member");
    }
    return 0;
}

template <int tag>
int callPart(lua_State* L) {
    Part& part = check<Part>(L, 1, tag);
    if (methodCalled(L) != kDamage)
        luaL_error(L, "no such method");
    lua_pushnumber(L, part.damage(luaL_checknumber(L, 2)));
    return 1;
}

template <int tag>
int indexPair(lua_State* L) {
    const Pair& pair = check<Pair>(L, 1, tag);
    const int atom = memberAt(L);
    if (atom != kX && atom != kY)
        luaL_error(L, "no such member");
    lua_pushnumber(L, atom == kX ? pair.x : pair.y);
    return 1;
}

template <int tag>
int callPair(lua_State* L) {
    const Pair& pair = check<Pair>(L, 1, tag);
    if (methodCalled(L) != kDot)
        luaL_error(L, "no such method");
    lua_pushnumber(L, pair.dot(check<Pair>(L, 2, tag)));
    return 1;
}

template <int tag>
int addPairs(lua_State* L) {
    return pushNew(L, check<Pair>(L, 1, tag).plus(check<Pair>(L, 2, tag)), tag);
}

template <int tag>
int scalePair(lua_State* L) {
    return pushNew(L, check<Pair>(L, 1, tag).times(luaL_checknumber(L, 2)), tag);
}

int increment(lua_State* L) {
    lua_pushinteger(L, ++check<int>(L, 1, kCounter));
    return 1;
}

int distanceOf(lua_State* L) {
    lua_pushnumber(L, distance(luaL_checknumber(L, 1), luaL_checknumber(L, 2)));
    return 1;
}

int refuse(lua_State* L) {
    luaL_error(L, "no asset has the id %d", luaL_checkinteger(L, 1));
}

void pushFunctions(lua_State* L, std::initializer_list<luaL_Reg> functions) {
    lua_newtable(L);
    for (const luaL_Reg& function : functions) {
        lua_pushcfunction(L, function.func, function.name);
        lua_setfield(L, -2, function.name);
    }
}

template <int part, int pair>
void openPlainTypes(lua_State* L) {
    pushFunctions(L, {{"__index", indexPart<part>},
                      {"__newindex", assignPart<part>},
                      {"__namecall", callPart<part>}});
    lua_setuserdatametatable(L, part);
    pushFunctions(L, {{"__index", indexPair<pair>},
                      {"__namecall", callPair<pair>},
                      {"__add", addPairs<pair>},
                      {"__mul", scalePair<pair>}});
    lua_setuserdatametatable(L, pair);
}

/// Pushes the function `distance`.
void openDeclaredTypes(lua_State* L) {
#ifdef HAS_BINDINGS
    using kalua::Purity;
    kalua::UserdataType<Part>(L, kDeclaredPart, "Part")
        .field<kalua::Vector3>("Position", offsetof(Part, position))
        .field("Health", &Part::health)
        .method<&Part::damage>("Damage");
    kalua::UserdataType<Pair>(L, kDeclaredPair, "Pair")
        .field("X", &Pair::x)
        .field("Y", &Pair::y)
        .method<&Pair::dot>("Dot", Purity::Pure)
        .method<&Pair::plus>("__add", Purity::Pure)
        .method<&Pair::times>("__mul", Purity::Pure);
    kalua::pushFunction<distance>(L, "distance", Purity::Pure);
#else
    openPlainTypes<kDeclaredPart, kDeclaredPair>(L);
    lua_pushcfunction(L, distanceOf, "distance");
#endif
}

lua_State* openState(bool isDeclared) {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    lua_callbacks(L)->useratom = atomOf;
    luaL_openlibs(L);
    openPlainTypes<kPart, kPair>(L);
    lua_newtable(L);
    pushFunctions(L, {{"Increment", increment}});
    lua_setfield(L, -2, "__index");
    lua_setuserdatametatable(L, kCounter);
    if (isDeclared)
        openDeclaredTypes(L);
    else
        lua_pushcfunction(L, distanceOf, "distance");
    lua_setglobal(L, "distance");
    lua_pushcfunction(L, refuse, "refuse");
    lua_setglobal(L, "refuse");
    luaL_sandbox(L);
    return L;
}

// The scenarios.

void expect(lua_State* L, int status, int expected) {
    if (status == expected)
        return;
    std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
    std::abort();
}

void load(lua_State* L, std::string_view source) {
    lua_CompileOptions options{};
    options.optimizationLevel = 2;
    size_t size = 0;
    char* bytecode = luau_compile(source.data(), source.size(), &options, &size);
    expect(L, luau_load(L, "=script", bytecode, size, 0), LUA_OK);
    std::free(bytecode);
    luau_codegen_compile(L, -1);
}

/// Prints the least time for one of `count` operations.
void report(std::string_view label, int count, const std::function<void()>& work) {
    double least = HUGE_VAL;
    for (int round = 0; round < kRounds; ++round) {
        const double start = lua_clock();
        work();
        least = std::min(least, lua_clock() - start);
    }
    std::printf("%.*s, ns: %f\n", static_cast<int>(label.size()), label.data(),
                least * 1e9 / count);
}

/// Runs `body` for each of 100 objects of each type in turn, so that nothing is the same each time.
void timeLoop(std::string_view label, int count, std::string_view body) {
    const bool isDeclared = label.starts_with("declared");
    lua_State* L = openState(isDeclared);
    load(L, std::string(R"(
        local parts, pairs, counters, count = ...
        local sum, step, last = 0, vector.create(1, 2, 3), pairs[1]
        for _ = 1, count // 100 do
            for i = 1, 100 do
                local part, v, counter = parts[i], pairs[i], counters[i]
                )")
                    .append(body) +
                " end end return sum, last");
    const auto pushList = [&](auto value, int tag) {
        lua_newtable(L);
        for (int index = 1; index <= 100; ++index) {
            pushNew(L, value, tag);
            lua_rawseti(L, -2, index);
        }
    };
    pushList(Part{}, isDeclared ? kDeclaredPart : kPart);
    pushList(Pair{3, 4}, isDeclared ? kDeclaredPair : kPair);
    pushList(0, kCounter);
    lua_pushinteger(L, count);
    report(label, count, [&] {
        for (int index = 1; index <= 5; ++index)
            lua_pushvalue(L, index);
        expect(L, lua_pcall(L, 4, 0, 0), LUA_OK);
    });
    lua_close(L);
}

void timeCallsFromHost(std::string_view label) {
    constexpr int count = 1'000'000;
    lua_State* L = openState(false);
    load(L, "return function(a, b) return a * 2 + b end");
    expect(L, lua_pcall(L, 0, 1, 0), LUA_OK);
    report(label, count, [&] {
        for (int index = 0; index < count; ++index) {
            lua_pushvalue(L, 1);
            lua_pushnumber(L, index);
            lua_pushnumber(L, 1);
            expect(L, lua_pcall(L, 2, 1, 0), LUA_OK);
            if (lua_tonumber(L, -1) != 2.0 * index + 1)
                std::abort();
            lua_pop(L, 1);
        }
    });
    lua_close(L);
}

void timeClones(std::string_view label) {
    constexpr int frames = 200;
    lua_State* L = openState(false);
    load(L, R"(
        local part, target = ...
        velocity, ticks = vector.zero, 0
        while true do
            local offset = target - part.Position
            local distance = vector.magnitude(offset)
            if distance < 1 then target = -target end
            velocity = velocity * 0.9 + offset / math.max(distance, 0.01) * 0.1
            part.Position += velocity
            ticks += 1
            coroutine.yield()
        end
    )");
    std::vector<lua_State*> threads;
    for (int number = 0; number < kScripts; ++number) {
        lua_State* thread = threads.emplace_back(lua_newthread(L));
        lua_ref(L, -1);
        lua_pop(L, 1);
        luaL_sandboxthread(thread);
        lua_xpush(L, thread, 1);
        lua_clonefunction(thread, -1);
        lua_remove(thread, -2);
        pushNew(thread, Part{}, kPart);
        lua_pushvector(thread, static_cast<float>(10 + number % 50), 3, 5);
        expect(thread, lua_resume(thread, nullptr, 2), LUA_YIELD);
    }
    report(label, frames * kScripts, [&] {
        for (int frame = 0; frame < frames; ++frame)
            for (lua_State* thread : threads)
                expect(thread, lua_resume(thread, nullptr, 0), LUA_YIELD);
    });
    lua_close(L);
}

struct Loop {
    std::string_view label;
    int count;
    std::string_view body;
};

constexpr std::array<Loop, 12> kLoops{{
    {"plain: part.Position += v", 500'000, "part.Position += step"},
    {"plain: luaL_error under pcall", 10'000, "if pcall(refuse, i) then sum += 1 end"},
    {"plain: v.X", 1'000'000, "sum += v.X"},
    {"plain: __add and __mul", 500'000, "last = last * 0.5 + v"},
    {"plain: __namecall", 1'000'000, "sum += part:Damage(1)"},
    {"plain: method of an __index table", 1'000'000, "sum += counter:Increment()"},
    {"plain: C function", 1'000'000, "sum += distance(i, 8)"},
    {"declared: part.Position += v", 500'000, "part.Position += step"},
    {"declared: v.X", 1'000'000, "sum += v.X"},
    {"declared: __add and __mul", 500'000, "last = last * 0.5 + v"},
    {"declared: part:Damage(1)", 1'000'000, "sum += part:Damage(1)"},
    {"declared: v:Dot(w)", 1'000'000, "sum += v:Dot(last)"},
}};

} // namespace

/// An argument picks the scenarios whose labels start with it.
int main(int count, char** arguments) {
    const std::string_view start = count > 1 ? arguments[1] : "";
    for (const auto& [label, time] : {std::pair{"plain: 1,000 clones", &timeClones},
                                      std::pair{"plain: lua_pcall", &timeCallsFromHost}})
        if (std::string_view(label).starts_with(start))
            time(label);
    for (const Loop& loop : kLoops)
        if (loop.label.starts_with(start))
            timeLoop(loop.label, loop.count, loop.body);
}
