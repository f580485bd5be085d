#include "system/Interruption.h"

#include <algorithm>
#include <csignal>

namespace kalua::jit {

Interruption interruptionOf(const void* context) {
    Interruption at{.thread = std::this_thread::get_id()};
    if (context == nullptr)
        return at;
    const auto& machine = static_cast<const ucontext_t*>(context)->uc_mcontext->__ss;
    at.pc = reinterpret_cast<const void*>(__darwin_arm_thread_state64_get_pc(machine));
    at.returnAddress = reinterpret_cast<const void*>(__darwin_arm_thread_state64_get_lr(machine));
    std::copy(std::begin(machine.__x), std::end(machine.__x), at.registers.begin());
    at.registers[29] = __darwin_arm_thread_state64_get_fp(machine);
    at.registers[30] = reinterpret_cast<uintptr_t>(at.returnAddress);
    return at;
}

const void* findSignalContext() {
    return nullptr;
}

} // namespace kalua::jit
