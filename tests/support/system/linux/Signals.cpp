#include "support/system/Signals.h"

#include "support/system/AddressSpace.h"

#include <array>
#include <csetjmp>
#include <csignal>
#include <stdexcept>
#include <sys/mman.h>
#include <ucontext.h>

namespace kalua::backend::test {
namespace {

constexpr std::array kSignals = {SIGILL, SIGSEGV, SIGBUS};

sigjmp_buf recovery;
Signal caught;

void recover(int number, siginfo_t* /*information*/, void* context) {
    const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__aarch64__)
    caught = {registers.pc, number != SIGILL};
#else
    caught = {static_cast<uintptr_t>(registers.gregs[REG_RIP]), number != SIGILL};
#endif
    siglongjmp(recovery, 1);
}

class Handlers {
public:
    Handlers() {
        struct sigaction action {};
        action.sa_sigaction = recover;
        action.sa_flags = SA_SIGINFO | SA_NODEFER;
        for (size_t index = 0; index < kSignals.size(); ++index)
            sigaction(kSignals[index], &action, &previous_[index]);
    }
    Handlers(const Handlers&) = delete;
    Handlers& operator=(const Handlers&) = delete;
    ~Handlers() {
        for (size_t index = 0; index < kSignals.size(); ++index)
            sigaction(kSignals[index], &previous_[index], nullptr);
    }

private:
    std::array<struct sigaction, kSignals.size()> previous_{};
};

} // namespace

std::optional<Signal> catchSignal(const std::function<void()>& work) {
    const Handlers handlers;
    if (sigsetjmp(recovery, 0) != 0)
        return caught;
    work();
    return std::nullopt;
}

ProtectedPage::ProtectedPage() : size_(kalua::test::pageSize()) {
    void* pages = mmap(nullptr, 2 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, size_, PROT_READ | PROT_WRITE) != 0)
        throw std::runtime_error("there is no page to protect");
    start_ = static_cast<uint8_t*>(pages) + size_;
}

ProtectedPage::~ProtectedPage() {
    munmap(start_ - size_, 2 * size_);
}

} // namespace kalua::backend::test
