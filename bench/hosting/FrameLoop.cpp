// A game's loop: a thousand copies of one small script, each on a coroutine with its own globals,
// are resumed once a frame. So they all get hot together. It uses the C API alone, so the same file
// builds against any implementation of that.
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

constexpr int kScripts = 1000;
constexpr int kFrames = 3000;
constexpr int kLastFrames = 1000;
constexpr int kPartTag = 1;
constexpr std::string_view kScript = R"(
    local part, target = ...
    local velocity = vector.zero
    while true do
        local offset = target - part.Position
        local distance = vector.magnitude(offset)
        if distance < 1 then target = -target end
        velocity = velocity * 0.9 + offset / (distance + 0.01) * 0.1
        part.Position += velocity
        coroutine.yield()
    end
)";

using Position = std::array<float, 3>;

Position& positionOf(lua_State* L) {
    void* part = lua_touserdatatagged(L, 1, kPartTag);
    if (part == nullptr || std::string_view(luaL_checkstring(L, 2)) != "Position")
        luaL_error(L, "no such member");
    return *static_cast<Position*>(part);
}

int getMember(lua_State* L) {
    const Position& position = positionOf(L);
    lua_pushvector(L, position[0], position[1], position[2]);
    return 1;
}

int setMember(lua_State* L) {
    std::copy_n(luaL_checkvector(L, 3), 3, positionOf(L).begin());
    return 0;
}

void declareParts(lua_State* L) {
    lua_newtable(L);
    lua_pushcfunction(L, getMember, "__index");
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, setMember, "__newindex");
    lua_setfield(L, -2, "__newindex");
    lua_setuserdatametatable(L, kPartTag);
}

/// Gives a thread that has run up to its first yield.
lua_State* startScript(lua_State* L, std::string_view bytecode, int number) {
    lua_State* thread = lua_newthread(L);
    lua_ref(L, -1);
    lua_pop(L, 1);
    luaL_sandboxthread(thread);
    if (luau_load(thread, "=script", bytecode.data(), bytecode.size(), 0) != LUA_OK)
        std::abort();
    luau_codegen_compile(thread, -1);
    *static_cast<Position*>(
        lua_newuserdatataggedwithmetatable(thread, sizeof(Position), kPartTag)) = {};
    lua_pushvector(thread, static_cast<float>(10 + number % 50), static_cast<float>(number % 7), 5);
    if (lua_resume(thread, nullptr, 2) != LUA_YIELD)
        std::abort();
    return thread;
}

} // namespace

int main() {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    luaL_openlibs(L);
    declareParts(L);
    luaL_sandbox(L);

    lua_CompileOptions options{};
    options.optimizationLevel = 2;
    size_t size = 0;
    char* bytecode = luau_compile(kScript.data(), kScript.size(), &options, &size);
    std::vector<lua_State*> threads(kScripts);
    for (int number = 0; number < kScripts; ++number)
        threads[number] = startScript(L, {bytecode, size}, number);
    std::free(bytecode);

    std::vector<double> frames(kFrames);
    for (double& milliseconds : frames) {
        const double start = lua_clock();
        for (lua_State* thread : threads)
            if (lua_resume(thread, nullptr, 0) != LUA_YIELD)
                std::abort();
        milliseconds = (lua_clock() - start) * 1000;
    }
    std::printf("1,000 scripts: worst frame, ms: %f\n", *std::ranges::max_element(frames));
    std::printf("  all 3,000 frames, ms: %f\n", std::reduce(frames.begin(), frames.end()));
    std::printf("  mean of the last 1,000, ms: %f\n",
                std::reduce(frames.end() - kLastFrames, frames.end()) / kLastFrames);
    lua_close(L);
}
