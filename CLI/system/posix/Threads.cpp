#include "system/Threads.h"

#include <vector>

#include <pthread.h>

namespace kalua::cli::system {

// A `std::thread` has 512 KB on macOS, and less with musl.
void runOnThreads(size_t others, std::function<void()> work) {
    constexpr size_t kStackBytes = size_t{8} << 20;
    struct Threads : std::vector<pthread_t> {
        ~Threads() {
            for (const pthread_t thread : *this)
                pthread_join(thread, nullptr);
        }
    } threads;
    threads.reserve(others);
    const auto body = [](void* given) -> void* {
        (*static_cast<std::function<void()>*>(given))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    for (pthread_t made{};
         threads.size() < others && pthread_create(&made, &attributes, body, &work) == 0;)
        threads.push_back(made);
    pthread_attr_destroy(&attributes);
    work();
}

} // namespace kalua::cli::system
