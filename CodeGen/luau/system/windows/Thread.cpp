#include "system/Thread.h"

#include <chrono>

#include <process.h>
#include <windows.h>

namespace kalua::jit::system {

std::optional<Thread> startThread(Task& task) {
    const auto body = [](void* given) -> unsigned {
        const Task& own = *static_cast<Task*>(given);
        own.run(own.argument);
        return 0;
    };
    const uintptr_t made = _beginthreadex(nullptr, kThreadStackBytes, body, &task,
                                          STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    return made != 0 ? std::optional(Thread{made}) : std::nullopt;
}

void join(Thread thread) {
    const auto handle = reinterpret_cast<HANDLE>(thread);
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
}

bool callAroundForks(void (* /*before*/)(), void (* /*inParent*/)(), void (* /*inChild*/)()) {
    return true;
}

// `GetThreadTimes` moves in steps of 16 ms.
double threadSeconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

} // namespace kalua::jit::system
