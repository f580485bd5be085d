#include "system/Interruption.h"

#include <algorithm>
#include <cerrno>
#include <cstddef>

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace kalua::jit {

namespace {

/// How much stack a handler may have used before it takes its sample.
constexpr size_t kFarthestContext = size_t{32} << 10;
constexpr size_t kSmallestPage = 4096;

#if defined(__x86_64__)

constexpr size_t kTellingBytes = offsetof(ucontext_t, uc_sigmask);

__attribute__((no_sanitize("address"))) Interruption read(const mcontext_t& machine) {
    constexpr std::array kOrder{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    Interruption at{reinterpret_cast<const void*>(machine.gregs[REG_RIP]),
                    *reinterpret_cast<const void* const*>(machine.gregs[REG_RSP])};
    std::ranges::transform(kOrder, at.registers.begin(),
                           [&](int name) { return machine.gregs[name]; });
    return at;
}

/// The kernel's has the code segment of programs, and points to vector registers just above it.
__attribute__((no_sanitize("address"))) bool isContext(const ucontext_t* context) {
    constexpr uint16_t kUserCode = 0x33;
    const auto above = reinterpret_cast<uintptr_t>(context->uc_mcontext.fpregs) -
                       reinterpret_cast<uintptr_t>(context);
    return context->uc_link == nullptr && above >= kTellingBytes && above < kSmallestPage &&
           static_cast<uint16_t>(context->uc_mcontext.gregs[REG_CSGSFS]) == kUserCode;
}

#else

constexpr size_t kTellingBytes = offsetof(ucontext_t, uc_mcontext.__reserved) + sizeof(uint64_t);

Interruption read(const mcontext_t& machine) {
    Interruption at{reinterpret_cast<const void*>(machine.pc),
                    reinterpret_cast<const void*>(machine.regs[30])};
    std::ranges::copy(machine.regs, at.registers.begin());
    return at;
}

/// The kernel's goes on with the record of the vector registers: its magic number and its size.
__attribute__((no_sanitize("address"))) bool isContext(const ucontext_t* context) {
    constexpr uint64_t kVectorRecord = uint64_t{0x210} << 32 | 0x46508001;
    return context->uc_link == nullptr &&
           *reinterpret_cast<const uint64_t*>(context->uc_mcontext.__reserved) == kVectorRecord;
}

#endif

/// Asks the kernel, by way of a call that reads a word there and then finds its request invalid.
bool isReadable(uintptr_t address) {
    constexpr int kNoRequest = -1;
    const int before = errno;
    const bool isRefused =
        syscall(SYS_rt_sigprocmask, kNoRequest, address, nullptr, sizeof(uint64_t)) != 0 &&
        errno == EFAULT;
    errno = before;
    return !isRefused;
}

} // namespace

Interruption interruptionOf(const void* context) {
    Interruption at = context != nullptr
                          ? read(static_cast<const ucontext_t*>(context)->uc_mcontext)
                          : Interruption{};
    at.thread = std::this_thread::get_id();
    return at;
}

const void* findSignalContext() {
    const auto start = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    uintptr_t mappedEnd = (start | (kSmallestPage - 1)) + 1;
    for (uintptr_t place = start; place < start + kFarthestContext; place += alignof(ucontext_t)) {
        if (place + kTellingBytes > mappedEnd) {
            if (!isReadable(mappedEnd))
                break;
            mappedEnd += kSmallestPage;
        }
        if (const auto* context = reinterpret_cast<const ucontext_t*>(place); isContext(context))
            return context;
    }
    return nullptr;
}

} // namespace kalua::jit
