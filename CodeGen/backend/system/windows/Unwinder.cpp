#include "system/Unwinder.h"

#include "unwind/WindowsRecords.h"

#include <cstring>
#include <new>

#include <windows.h>

namespace kalua::backend::system {
namespace {

static_assert(sizeof(WindowsFunction) == sizeof(RUNTIME_FUNCTION));

class FunctionTable final : public Announcement {
public:
    explicit FunctionTable(const PlacedCode& code) {
        uint32_t count = 0;
        std::memcpy(&count, code.records, sizeof count);
        functions_ =
            reinterpret_cast<RUNTIME_FUNCTION*>(const_cast<uint8_t*>(code.records) + sizeof count);
        if (RtlAddFunctionTable(functions_, count, reinterpret_cast<DWORD64>(code.start)) == 0)
            throw std::bad_alloc();
    }
    ~FunctionTable() override { RtlDeleteFunctionTable(functions_); }

private:
    RUNTIME_FUNCTION* functions_;
};

} // namespace

// They refer to each other and to the code by 32 bits, so they cannot be on the heap.
std::vector<uint8_t> recordsAfterCode(std::span<const Frames> frames, uint32_t offset) {
    return writeWindowsRecords(frames, offset);
}

std::unique_ptr<Announcement> announce(const PlacedCode& code) {
    return std::make_unique<FunctionTable>(code);
}

} // namespace kalua::backend::system
