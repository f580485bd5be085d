#include "system/Interruption.h"

#include <windows.h>

namespace kalua::jit {

Interruption interruptionOf(const void* context) {
    if (context == nullptr)
        return {};
    const CONTEXT& at = *static_cast<const CONTEXT*>(context);
    return {reinterpret_cast<const void*>(at.Rip),
            *reinterpret_cast<const void* const*>(at.Rsp),
            {at.Rax, at.Rcx, at.Rdx, at.Rbx, at.Rsp, at.Rbp, at.Rsi, at.Rdi, at.R8, at.R9, at.R10,
             at.R11, at.R12, at.R13, at.R14, at.R15}};
}

const void* findSignalContext() {
    return nullptr;
}

} // namespace kalua::jit
