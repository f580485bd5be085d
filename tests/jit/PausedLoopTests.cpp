// Interrupts in the fast versions of loops, which poll between stretches of iterations.
#include "Native.h"

#include <atomic>
#include <cstring>
#include <thread>

namespace {

constexpr int kItems = 300'000;
constexpr int kLongestStretch = 10'000;

constexpr std::string_view kVector = "for i = 1, n do t[i] += i end return n * (n + 1) / 2";
constexpr std::string_view kScalar =
    "local sum = 0 for i = 1, n do local v = t[i] + i t[i] = v sum += v end return sum";
constexpr std::string_view kIsComplete = R"(
    for i = 1, n do assert(t[i] == i) end
    return ok and result == n * (n + 1) / 2)";

struct Paused : Native {
    Paused() {
        jit.mode = kalua::JitMode::Auto;
        options.optimizationLevel = 2;
    }

    /// Runs a test with a vector version in each mode, and with a scalar one.
    std::string_view anyLoop() {
        const int choice = GENERATE(0, 1, 2);
        jit.mode = choice == 0 ? kalua::JitMode::Eager : kalua::JitMode::Auto;
        return choice == 2 ? kScalar : kVector;
    }

    /// Runs `loop` over `t` and `b` until it is compiled, and then once more with the callback set.
    /// The callback finds `t` and `b` among the globals, and `calls` counts for it.
    std::string runWith(void (*interrupt)(lua_State*, int), std::string_view loop,
                        std::string_view verdict) {
        callback = interrupt;
        calls = 0;
        define("watch", [](lua_State* thread) {
            lua_callbacks(thread)->interrupt = lua_isbuffer(thread, 1) ? callback : nullptr;
            bytes = lua_tobuffer(thread, 1, nullptr);
            return 0;
        });
        lua_State* thread = lua_newthread(L);
        admit(thread, "local n = " + std::to_string(kItems) + R"(
            function work(t, b, n)
                )" + std::string(loop) +
                          R"(
            end
            for _ = 1, 500 do work(table.create(100, 0), buffer.create(808), 100) end
            t, b = table.create(n, 0), buffer.create(8 * n + 8)
            watch(b)
            local ok, result = pcall(work, t, b, n)
            watch(nil)
            local changed = 0
            while (t[changed + 1] or 0) ~= 0 do changed += 1 end
            for i = changed + 1, n do assert((t[i] or 0) == 0) end
            )" + std::string(verdict));
        while (lua_resume(thread, nullptr, 0) == LUA_YIELD)
            ++yields;
        CHECK(report().counters.at("regions.loopsVersioned") > 0);
        return drain(thread);
    }

    static inline void (*callback)(lua_State*, int) = nullptr;
    static inline void* bytes = nullptr; ///< of `b`
    static inline int calls = 0;
    int yields = 0;
};

#define PAUSED_TEST(name) TEST_CASE_METHOD(Paused, name)

} // namespace

PAUSED_TEST("a fast version goes on while an interrupt callback is set, and calls it") {
    CHECK(runWith([](lua_State*, int gc) { calls += gc < 0 ? 1 : 0; }, anyLoop(), kIsComplete) ==
          "true");
    CHECK(calls > kItems / kLongestStretch);
    // The general loop would call it for one iteration in 128, or more.
    CHECK(calls < kItems / 128);
}

PAUSED_TEST("an interrupt stops a fast version between two iterations") {
    const auto stop = [](lua_State* thread, int gc) {
        if (gc < 0 && ++calls == 6)
            luaL_error(thread, "stopped");
    };
    CHECK(runWith(stop, anyLoop(), R"(
        for i = 1, changed do assert(t[i] == i) end
        return ok, result:sub(-7), changed > 100 and changed < 60000)") == "false stopped true");
}

PAUSED_TEST("a fast version loses no iteration to an interrupt that yields or collects") {
    const auto disturb = [](lua_State* thread, int gc) {
        if (gc < 0 && ++calls % 8 == 0 && calls < 80) {
            if (calls < 40)
                lua_gc(thread, LUA_GCCOLLECT, 0);
            else
                lua_yield(thread, 0);
        }
    };
    CHECK(runWith(disturb, anyLoop(), kIsComplete) == "true");
    CHECK(yields == 5);
}

PAUSED_TEST("a fast version sees that an interrupt has emptied its array") {
    const auto clear = [](lua_State* thread, int gc) {
        if (gc < 0 && ++calls == 6) {
            lua_getglobal(thread, "t");
            lua_cleartable(thread, -1);
            lua_pop(thread, 1);
        }
    };
    CHECK(runWith(clear, anyLoop(), "return changed, result:match('arithmetic')") ==
          "0 arithmetic");
}

PAUSED_TEST("a fast version sees what an interrupt writes through a pointer to a buffer") {
    const auto write = [](lua_State*, int gc) {
        if (gc < 0 && ++calls == 8) {
            const double one = 1;
            std::memcpy(bytes, &one, sizeof one);
        }
    };
    CHECK(runWith(write, "for i = 1, n do t[i] += buffer.readf64(b, 0) + 1 end", R"(
        for i = 2, n do assert(t[i] >= t[i - 1]) end
        return changed == n, t[100], t[n // 2])") == "true 1 2");
}

JIT_TEST("an interrupt callback set by another thread stops a fast version in its course") {
    static constexpr size_t kBytes = size_t{1} << 24;
    auto* const bytes = static_cast<uint8_t*>(lua_newbuffer(L, kBytes));
    lua_setglobal(L, "b");
    std::thread watchdog([&] {
        while (std::atomic_ref(bytes[kBytes / 64]).load() == 0)
            std::this_thread::yield();
        std::atomic_ref(lua_callbacks(L)->interrupt).store([](lua_State* thread, int gc) {
            // Only a poll within the inner loop can find the two ends different.
            lua_getglobal(thread, "b");
            const auto* items = static_cast<uint8_t*>(lua_tobuffer(thread, -1, nullptr));
            lua_pop(thread, 1);
            if (gc < 0 && items[kBytes / 64] != items[kBytes - kBytes / 64])
                luaL_error(thread, "stopped");
        });
    });
    const std::string result = runNative(R"(
        local b = b
        for _ = 1, 1000 do
            for i = 0, buffer.len(b) - 1 do
                buffer.writeu8(b, i, bit32.bor(buffer.readu8(b, i) + 2, 1))
            end
        end)");
    watchdog.join();
    CHECK_THAT(result, Catch::EndsWith("stopped"));
    CHECK(report().counters.at("regions.loopsVectorized") > 0);
}
