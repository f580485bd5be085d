#include "Native.h"

#include <pthread.h>
#include <semaphore>
#include <unistd.h>

JIT_TEST("a thread that is blocked under interpreted code can be cancelled") {
    static std::binary_semaphore isBlocked{0};
    jit.mode = kalua::JitMode::Auto;
    define("block", [](lua_State*) {
        isBlocked.release();
        return static_cast<int>(sleep(60));
    });
    admit(L, "pcall(block)");
    const auto work = [](void* state) -> void* {
        lua_pcall(static_cast<lua_State*>(state), 0, 0, 0);
        return nullptr;
    };
    pthread_t worker{};
    REQUIRE(pthread_create(&worker, nullptr, work, L) == 0);
    isBlocked.acquire();
    pthread_cancel(worker);
    void* result = nullptr;
    REQUIRE(pthread_join(worker, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}
