#include "support/system/Signals.h"

#include "Win32.h"
#include "support/system/AddressSpace.h"

namespace kalua::backend::test {
namespace {

using kalua::test::check;

CONTEXT recovery;
volatile bool hasCaught = false;
Signal caught;

LONG WINAPI recover(EXCEPTION_POINTERS* exception) {
    const DWORD code = exception->ExceptionRecord->ExceptionCode;
    if (code != EXCEPTION_ACCESS_VIOLATION && code != EXCEPTION_ILLEGAL_INSTRUCTION)
        return EXCEPTION_CONTINUE_SEARCH;
    caught = {exception->ContextRecord->Rip, code == EXCEPTION_ACCESS_VIOLATION};
    hasCaught = true;
    *exception->ContextRecord = recovery;
    return EXCEPTION_CONTINUE_EXECUTION;
}

/// Not `longjmp`, which unwinds here. The compiler does not know that the capture returns twice,
/// so this function must need nothing of its own the second time.
[[gnu::noinline]] bool completes(const std::function<void()>& work) {
    hasCaught = false;
    RtlCaptureContext(&recovery);
    if (hasCaught)
        return false;
    work();
    return true;
}

} // namespace

std::optional<Signal> catchSignal(const std::function<void()>& work) {
    const kalua::test::FirstHandler handler(recover);
    return completes(work) ? std::nullopt : std::optional(caught);
}

ProtectedPage::ProtectedPage() : size_(kalua::test::pageSize()) {
    void* pages = VirtualAlloc(nullptr, 2 * size_, MEM_RESERVE, PAGE_NOACCESS);
    check(pages != nullptr && VirtualAlloc(pages, size_, MEM_COMMIT, PAGE_READWRITE) != nullptr,
          "VirtualAlloc");
    start_ = static_cast<uint8_t*>(pages) + size_;
}

ProtectedPage::~ProtectedPage() {
    VirtualFree(start_ - size_, 0, MEM_RELEASE);
}

} // namespace kalua::backend::test
