#include "support/system/Interruptions.h"

#include "Win32.h"

#include <atomic>
#include <thread>

namespace kalua::test {
namespace {

constexpr DWORD kTrapFlag = 0x100;

std::atomic<const Interruptions::Handler*> current = nullptr;
std::atomic<bool> isStepping = false;

void show(const CONTEXT& context) {
    if (const Interruptions::Handler* handler = current)
        (*handler)(&context);
}

LONG WINAPI step(EXCEPTION_POINTERS* exception) {
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    CONTEXT& context = *exception->ContextRecord;
    show(context);
    context.EFlags = isStepping ? context.EFlags | kTrapFlag : context.EFlags & ~kTrapFlag;
    return EXCEPTION_CONTINUE_EXECUTION;
}

} // namespace

/// A thread that suspends the one which made it.
class Interruptions::Timer {
public:
    explicit Timer(std::chrono::microseconds interval)
        : thread_([this, interval](const std::stop_token& stop) {
              // Sleep counts in milliseconds.
              const auto pause = std::chrono::ceil<std::chrono::milliseconds>(interval);
              for (; !stop.stop_requested(); Sleep(static_cast<DWORD>(pause.count())))
                  interrupt();
          }) {}

private:
    void interrupt() const {
        CONTEXT context{};
        context.ContextFlags = CONTEXT_FULL;
        check(SuspendThread(target_.get()) != MAXDWORD, "SuspendThread");
        check(GetThreadContext(target_.get(), &context) != 0, "GetThreadContext");
        show(context);
        check(ResumeThread(target_.get()) != MAXDWORD, "ResumeThread");
    }

    Handle target_ =
        own(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, GetCurrentThreadId()),
            "OpenThread");
    std::jthread thread_;
};

Interruptions::Interruptions(const Handler& handler) {
    current = &handler;
}

Interruptions::~Interruptions() {
    stop();
}

void Interruptions::causeOne() {
    CONTEXT context{};
    RtlCaptureContext(&context);
    show(context);
}

void Interruptions::causeEvery(std::chrono::microseconds interval) {
    timer_ = std::make_unique<Timer>(interval);
}

void Interruptions::causeAtEachInstruction(const std::function<void()>& work) {
    const FirstHandler handler(step);
    isStepping = true;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | kTrapFlag);
    work();
    isStepping = false;
}

void Interruptions::stop() {
    current = nullptr;
    timer_.reset();
}

} // namespace kalua::test
