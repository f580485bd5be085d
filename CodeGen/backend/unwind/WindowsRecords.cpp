#include "unwind/WindowsRecords.h"

#include "x64/X64.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <map>

namespace kalua::backend {
namespace {

enum Operation : uint8_t {
    kPush = 0,
    kAllocate = 1,
    kSetFramePointer = 3,
    kSave = 4,
    kSaveVector = 8,
};

/// An `UNWIND_INFO`, in its units of 16 bits.
using Record = std::vector<uint16_t>;

void add(Record& record, Operation operation, uint32_t operand) {
    record.push_back(operation << 8 | operand << 12);
}

void allocate(Record& record, uint32_t bytes) {
    if (bytes == 0)
        return;
    constexpr uint32_t kLargestShort = 8 * UINT16_MAX;
    add(record, kAllocate, bytes > kLargestShort ? 1 : 0);
    if (bytes > kLargestShort)
        record.insert(record.end(),
                      {static_cast<uint16_t>(bytes), static_cast<uint16_t>(bytes >> 16)});
    else
        record.push_back(bytes / 8);
}

// A return address in a register cannot be said, and neither can a rounded base.
Record recordOf(const FrameRule& rule, std::span<const Frames::Slot> slots) {
    const bool isByLink = rule.base == x64::kRbp;
    // Slots are found upwards from a base, which for a frame pointer is up to 240 bytes below it.
    uint32_t base = rule.depth;
    for (const auto [reg, depth] : slots)
        if (isByLink && rule.saved.has(reg))
            base = std::max(base, alignedTo16(depth));
    const uint32_t below = base - rule.depth;
    assert(below <= 240);

    Record record{1, static_cast<uint16_t>(isByLink ? (x64::kRbp | below) << 8 : 0)};
    for (const auto [reg, depth] : slots) {
        if (rule.saved.has(reg) && reg != rule.base) {
            assert(base - depth <= UINT16_MAX);
            add(record, isVector(reg) ? kSaveVector : kSave, hardwareNumber(reg));
            record.push_back((base - depth) / (isVector(reg) ? 16 : 8));
        }
    }
    if (isByLink) {
        add(record, kSetFramePointer, 0);
        allocate(record, below);
        add(record, kPush, x64::kRbp);
    } else if (rule.returnRegister == kNoRegister) {
        allocate(record, rule.depth - rule.returnDepth);
    }
    record[1] |= record.size() - 2;
    record.resize(record.size() + record.size() % 2);
    return record;
}

} // namespace

std::vector<uint8_t> writeWindowsRecords(std::span<const Frames> frames, uint32_t offset) {
    uint32_t count = 0;
    for (const Frames& function : frames)
        count += function.rows.size();
    std::vector<uint8_t> out(sizeof count + count * sizeof(WindowsFunction));
    std::memcpy(out.data(), &count, sizeof count);

    std::map<Record, uint32_t> written;
    size_t next = sizeof count;
    for (const Frames& function : frames) {
        for (size_t row = 0; row < function.rows.size(); ++row) {
            const auto [record, isNew] = written.try_emplace(
                recordOf(function.rows[row].rule, function.slots), offset + out.size());
            if (isNew) {
                const auto* bytes = reinterpret_cast<const uint8_t*>(record->first.data());
                out.insert(out.end(), bytes, bytes + 2 * record->first.size());
            }
            const uint32_t end =
                row + 1 < function.rows.size() ? function.rows[row + 1].offset : function.size;
            const WindowsFunction entry{function.start + function.rows[row].offset,
                                        function.start + end, record->second};
            std::memcpy(&out[next], &entry, sizeof entry);
            next += sizeof entry;
        }
    }
    return out;
}

} // namespace kalua::backend
