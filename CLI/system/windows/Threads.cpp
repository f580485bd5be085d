#include "system/Threads.h"

#include <system_error>
#include <thread>
#include <vector>

namespace kalua::cli::system {

// Each thread gets the stack that the program was linked with.
void runOnThreads(size_t others, std::function<void()> work) {
    std::vector<std::jthread> threads;
    try {
        while (threads.size() < others)
            threads.emplace_back(std::ref(work));
    } catch (const std::system_error&) {
        // Those that there are do the same work.
    }
    work();
}

} // namespace kalua::cli::system
