// The machine stack under hot code, as a crash reporter and the cancellation of a thread walk it.
#include "Native.h"
#include "engine/Engine.h"
#include "kalua/Bindings.h"

#include <execinfo.h>
#include <pthread.h>
#include <unwind.h>

namespace {

std::vector<void*> stackHere() {
    std::vector<void*> frames(500);
    frames.resize(backtrace(frames.data(), static_cast<int>(frames.size())));
    return frames;
}

/// Each calls `probe` from hot code, and has it reached in another way.
const char* eachProgram() {
    return GENERATE(
        "local function hot(i) probe(i) return i end for i = 1, 3000 do hot(i) end",
        "local function hot(i) return declared(i) end for i = 1, 3000 do hot(i) end",
        "local function hot(t, i) return t[i] end"
        " local t = setmetatable({}, {__index = function(_, i) declared(i) end})"
        " for i = 1, 3000 do hot(t, i) end",
        "local function hot(i) probe(i) end for i = 1, 3000 do pcall(hot, i) end",
        "local function hot(i) table.sort({2, 1}, function(a, b) probe(i) return a < b end) end"
        " for i = 1, 3000 do hot(i) end",
        "local function hot() for i = 1, 3000 do probe(i) coroutine.yield() end end"
        " local step = coroutine.wrap(hot) for _ = 1, 3000 do step() end");
}

std::function<void()> atLastProbe;

void declared(int32_t round) {
    if (round == 3000)
        atLastProbe();
}

void addProbes(lua_State* L) {
    lua_pushcfunction(
        L,
        [](lua_State* L) {
            declared(luaL_checkinteger(L, 1));
            return 0;
        },
        "probe");
    lua_setglobal(L, "probe");
    kalua::pushFunction<declared>(L, "declared");
    lua_setglobal(L, "declared");
}

} // namespace

TEST_CASE_METHOD(AnyTier, "a backtrace from under hot code has that code, and reaches main") {
    std::vector<std::span<const uint8_t>> pieces;
    jit.onInstall = [&](const void* start, size_t size, const std::string& /*name*/) {
        pieces.emplace_back(static_cast<const uint8_t*>(start), size);
    };
    std::vector<void*> inner;
    atLastProbe = [&] { inner = stackHere(); };
    addProbes(L);
    CHECK(runNative(eachProgram()).empty());

    // The first two are those of `stackHere` and of this test.
    const std::vector<void*> outer = stackHere();
    REQUIRE(outer.size() > 5);
    REQUIRE(inner.size() > outer.size());
    CHECK(std::equal(outer.rbegin(), outer.rend() - 3, inner.rbegin()));
    const auto isNative = [&](const void* address) {
        return std::ranges::any_of(pieces, [&](std::span<const uint8_t> piece) {
            return address > piece.data() && address <= piece.data() + piece.size();
        });
    };
    if (jit.mode == kalua::JitMode::Eager || jit.optimizeAfter != 0)
        CHECK(std::ranges::any_of(inner, isNative));
}

JIT_TEST("a host can keep native code from the unwinder, and errors still pass") {
    jit.describeToUnwinder = GENERATE(false, true);
    std::vector<void*> pieces;
    jit.onInstall = [&](const void* start, size_t /*size*/, const std::string& /*name*/) {
        pieces.push_back(static_cast<char*>(const_cast<void*>(start)) + 1);
    };
    CHECK(
        runNative("return pcall(function() table.sort({1, 2}, function() error(7, 0) end) end)") ==
        "false 7");
    REQUIRE(!pieces.empty());
    pieces.push_back(static_cast<char*>(const_cast<void*>(L->global->jit->returnPoint)) + 1);
    for (void* inside : pieces)
        CHECK((_Unwind_FindEnclosingFunction(inside) != nullptr) == jit.describeToUnwinder);
}

TEST_CASE_METHOD(AnyTier, "a thread is cancelled under hot code, and its state can be closed") {
    jit.compileThread = GENERATE(false, true);
    atLastProbe = pthread_testcancel;
    addProbes(L);
    admit(L, eachProgram());

    static bool hasUnwound = false;
    hasUnwound = false;
    const auto body = [](void* state) -> void* {
        const std::shared_ptr<void> guard(nullptr, [](void* /*none*/) { hasUnwound = true; });
        // It is pending all along, also while the state waits for its compile thread.
        pthread_cancel(pthread_self());
        lua_pcall(static_cast<lua_State*>(state), 0, 0, 0);
        return nullptr;
    };
    pthread_t thread{};
    REQUIRE(pthread_create(&thread, nullptr, body, L) == 0);
    void* result = nullptr;
    REQUIRE(pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
    CHECK(hasUnwound);
}
