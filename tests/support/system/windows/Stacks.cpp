#include "support/system/Stacks.h"

#include "Win32.h"

namespace kalua::test {

void runOnStack(size_t bytes, std::function<void()> work) {
    const auto run = [](void* function) -> DWORD {
        (*static_cast<std::function<void()>*>(function))();
        return 0;
    };
    const Handle thread =
        own(CreateThread(nullptr, bytes, run, &work, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr),
            "CreateThread");
    WaitForSingleObject(thread.get(), INFINITE);
}

} // namespace kalua::test
