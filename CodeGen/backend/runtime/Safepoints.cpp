#include "runtime/Safepoints.h"

#include "runtime/SafepointEncoding.h"

#include <cstring>

namespace kalua::backend {

using namespace safepoint_encoding;

uint64_t ValueLocation::read(const void* frame, const SavedRegisters* registers,
                             uint32_t half) const {
    uint64_t bits = payload;
    if (kind == Kind::Register) {
        bits = isInteger(type) ? registers->general[payload] : registers->vector[payload][half];
    } else if (kind == Kind::Frame) {
        std::memcpy(&bits, static_cast<const uint8_t*>(frame) + payload + half * sizeof bits,
                    sizeof bits);
    }
    return byteSize(type) == 4 ? static_cast<uint32_t>(bits) : bits;
}

void LocationList::Iterator::decode() {
    for (; remaining_ != 0; --remaining_) {
        current_ = readLocation(next_);
        const bool isConstant = current_.kind == ValueLocation::Kind::Constant ||
                                current_.kind == ValueLocation::Kind::Address;
        if (!onlyRoots_ || (isRoot(current_.type) && !isConstant))
            return;
    }
}

uint32_t SafepointTable::cell(uint32_t row, Column column) const {
    const uint8_t* start =
        bytes_.data() + size_t{row} * columnStart_[kColumnCount] + columnStart_[column];
    return static_cast<uint32_t>(readBytes(start, columnStart_[column + 1] - columnStart_[column]));
}

Safepoint SafepointTable::operator[](uint32_t index) const {
    const uint8_t* next =
        bytes_.data() + size_t{count_} * columnStart_[kColumnCount] + cell(index, kRecord);
    const auto calleeFrameOffset = static_cast<uint32_t>(readNumber(next) * 8);
    const auto stateCount = static_cast<uint32_t>(readNumber(next));
    const auto rootCount = static_cast<uint32_t>(readNumber(next));
    return {cell(index, kReturnOffset),
            cell(index, kId),
            calleeFrameOffset,
            {next, stateCount + rootCount, true},
            {next, stateCount, false}};
}

std::optional<Safepoint> SafepointTable::find(uint32_t returnOffset) const {
    uint32_t low = 0;
    for (uint32_t high = count_; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (cell(middle, kReturnOffset) < returnOffset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count_ || cell(low, kReturnOffset) != returnOffset)
        return std::nullopt;
    return (*this)[low];
}

} // namespace kalua::backend
