// The API of Windows, with owned handles and errors as exceptions.
#pragma once

#include <windows.h>

#include <memory>
#include <system_error>

namespace kalua::test {

inline constexpr DWORD kWritable =
    PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
inline constexpr DWORD kExecutable =
    PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;

inline void check(bool hasSucceeded, const char* call) {
    if (!hasSucceeded)
        throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), call);
}

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

inline Handle own(HANDLE handle, const char* call) {
    check(handle != nullptr && handle != INVALID_HANDLE_VALUE, call);
    return Handle(handle);
}

/// Sees each structured exception before any frame does, so it needs no unwind tables.
class FirstHandler {
public:
    explicit FirstHandler(PVECTORED_EXCEPTION_HANDLER handler)
        : registration_(AddVectoredExceptionHandler(1, handler)) {
        check(registration_ != nullptr, "AddVectoredExceptionHandler");
    }
    FirstHandler(const FirstHandler&) = delete;
    FirstHandler& operator=(const FirstHandler&) = delete;
    ~FirstHandler() { RemoveVectoredExceptionHandler(registration_); }

private:
    void* registration_;
};

} // namespace kalua::test
