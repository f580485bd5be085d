#include "unwind/EhFrame.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kalua::backend {
namespace {

// The instructions of DWARF 4's section 6.4.2. The first three hold an operand in their low bits.
enum : uint8_t {
    kAdvance = 0x40,
    kOffset = 0x80,
    kRestore = 0xc0,
    kNop = 0x00,
    kAdvance4 = 0x04,
    kOffsetExtended = 0x05,
    kRestoreExtended = 0x06,
    kInRegister = 0x09,
    kDefineTop = 0x0c,
    kDefineTopOffset = 0x0e,
    kDefineTopByExpression = 0x0f,
};
constexpr uint32_t kLargestInlineOperand = 63;

// The operations of its expressions.
enum : uint8_t { kSignedByte = 0x09, kAnd = 0x1a, kPlus = 0x23, kFromRegister = 0x70 };

// The encodings of addresses.
enum : uint8_t { kAbsolute = 0x00, kRelative32 = 0x1b };

constexpr uint32_t kWord = 8;

uint8_t returnColumn(Target target) {
    return isX64(target) ? 16 : 30;
}

uint8_t columnOf(Target target, Register reg) {
    constexpr std::array<uint8_t, 8> kFirstEight = {0, 2, 1, 3, 7, 6, 4, 5};
    if (isVector(reg))
        return hardwareNumber(reg) + (isX64(target) ? 17 : 64);
    return isX64(target) && reg < kFirstEight.size() ? kFirstEight[reg] : reg;
}

template <class Number>
void append(std::vector<uint8_t>& out, Number number) {
    out.resize(out.size() + sizeof number);
    std::memcpy(&out[out.size() - sizeof number], &number, sizeof number);
}

/// Writes the instructions that lead from each row to the next.
class ProgramWriter {
public:
    ProgramWriter(Target target, std::vector<uint8_t>& out) : target_(target), out_(out) {}

    /// Adds the rows that hold anywhere from `begin` to `end`, where the entry's code lies.
    void add(const Frames& frames, uint32_t begin, uint32_t end) {
        // The last function may have had these elsewhere.
        for (const Register reg : rule_.saved)
            restore(columnOf(target_, reg));
        rule_.saved = {};
        auto row = std::ranges::upper_bound(frames.rows, begin - std::min(begin, frames.start), {},
                                            &Frames::Row::offset);
        for (--row; row != frames.rows.end() && frames.start + row->offset < end; ++row) {
            advanceTo(std::max(frames.start + row->offset, begin) - begin);
            change(row->rule, frames.slots);
        }
    }

private:
    void put(uint8_t byte) { out_.push_back(byte); }
    void putUnsigned(uint32_t number) {
        for (; number >= 0x80; number >>= 7)
            put(number | 0x80);
        put(number);
    }

    void advanceTo(uint32_t offset) {
        const uint32_t distance = offset - offset_;
        offset_ = offset;
        if (distance > kLargestInlineOperand) {
            put(kAdvance4);
            append(out_, distance);
        } else if (distance != 0) {
            put(kAdvance | distance);
        }
    }

    void putWithColumn(uint8_t instruction, uint8_t extended, uint8_t column) {
        if (column <= kLargestInlineOperand)
            return put(instruction | column);
        put(extended);
        putUnsigned(column);
    }
    void restore(uint8_t column) { putWithColumn(kRestore, kRestoreExtended, column); }
    void save(uint8_t column, uint32_t depth) {
        putWithColumn(kOffset, kOffsetExtended, column);
        putUnsigned(depth / kWord);
    }

    void defineTop(const FrameRule& rule) {
        const uint8_t base = columnOf(target_, rule.base);
        if (rule.roundsBase) {
            put(kDefineTopByExpression);
            const size_t length = out_.size();
            out_.insert(out_.end(), {0, static_cast<uint8_t>(kFromRegister + base), 15, kSignedByte,
                                     static_cast<uint8_t>(-16), kAnd, kPlus});
            putUnsigned(rule.depth);
            out_[length] = out_.size() - length - 1;
            return;
        }
        if (rule.base == rule_.base && !rule_.roundsBase) {
            put(kDefineTopOffset);
        } else {
            put(kDefineTop);
            put(base);
        }
        putUnsigned(rule.depth);
    }

    void placeReturnAddress(const FrameRule& rule) {
        const uint8_t column = returnColumn(target_);
        if (rule.returnRegister == kNoRegister)
            save(column, rule.returnDepth);
        else if (const uint8_t holder = columnOf(target_, rule.returnRegister); holder != column)
            out_.insert(out_.end(), {kInRegister, column, holder});
        else if (rule_.base != kNoRegister)
            restore(column);
    }

    void change(const FrameRule& rule, std::span<const Frames::Slot> slots) {
        if (rule.depth != rule_.depth || rule.base != rule_.base ||
            rule.roundsBase != rule_.roundsBase)
            defineTop(rule);
        if (rule.returnDepth != rule_.returnDepth || rule.returnRegister != rule_.returnRegister)
            placeReturnAddress(rule);
        if (rule.saved != rule_.saved) {
            for (const auto [reg, depth] : slots)
                if (rule.saved.has(reg) && !rule_.saved.has(reg))
                    save(columnOf(target_, reg), depth);
                else if (!rule.saved.has(reg) && rule_.saved.has(reg))
                    restore(columnOf(target_, reg));
        }
        rule_ = rule;
    }

    Target target_;
    std::vector<uint8_t>& out_;
    uint32_t offset_ = 0;
    FrameRule rule_;
};

/// Pads the entry that starts at `start`, and fills in its length.
void closeEntry(std::vector<uint8_t>& out, size_t start) {
    out.resize((out.size() + kWord - 1) / kWord * kWord, kNop);
    const auto length = static_cast<uint32_t>(out.size() - start - sizeof(uint32_t));
    std::memcpy(&out[start], &length, sizeof length);
}

void writeCommonEntry(std::vector<uint8_t>& out, Target target, bool isRelative) {
    constexpr uint8_t kVersion = 1;
    constexpr uint8_t kCodeFactor = 1;
    constexpr uint8_t kDataFactor = 0x80 - kWord; // -8, as a signed number of 7 bits
    append(out, uint64_t{0});
    out.insert(out.end(), {kVersion, 'z', 'R', 0, kCodeFactor, kDataFactor, returnColumn(target), 1,
                           isRelative ? kRelative32 : kAbsolute});
    closeEntry(out, 0);
}

constexpr size_t kAbsoluteHeaderBytes = 4 + 4 + 8 + 8 + 1;

void openEntry(std::vector<uint8_t>& out, CodePlace code, uint32_t size) {
    append(out, uint32_t{0});
    append(out, static_cast<uint32_t>(out.size())); // the way back to the common entry
    if (code.isRelative) {
        append(out, static_cast<int32_t>(code.address - std::ssize(out)));
        append(out, size);
    } else {
        append(out, code.address);
        append(out, uint64_t{size});
    }
    out.push_back(0); // no augmentation
}

} // namespace

EhFrame writeEhFrame(Target target, std::span<const Frames> frames, CodePlace code) {
    EhFrame section;
    std::vector<uint8_t>& out = section.bytes;
    writeCommonEntry(out, target, code.isRelative);
    for (const Frames& function : frames) {
        section.entries.push_back(static_cast<uint32_t>(out.size()));
        openEntry(out, {code.address + function.start, code.isRelative}, function.size);
        ProgramWriter(target, out).add(function, function.start, function.start + function.size);
        closeEntry(out, section.entries.back());
    }
    append(out, uint32_t{0});
    return section;
}

SlicedEhFrame::SlicedEhFrame(Target target, uintptr_t start, size_t size) : target_(target) {
    writeCommonEntry(bytes_, target, false);
    firstEntry_ = bytes_.size();
    bytes_.reserve(firstEntry_ + size / kSliceBytes * kEntryBytes + sizeof(uint32_t));
    for (size_t offset = 0; offset < size; offset += kSliceBytes) {
        const size_t entry = bytes_.size();
        openEntry(bytes_, {static_cast<int64_t>(start + offset)}, kSliceBytes);
        bytes_.resize(entry + kEntryBytes, kNop);
        closeEntry(bytes_, entry);
    }
    append(bytes_, uint32_t{0});
}

bool SlicedEhFrame::fill(size_t offset, std::span<const Frames> frames, uint32_t into) {
    constexpr size_t kRoom = kEntryBytes - kAbsoluteHeaderBytes;
    program_.clear();
    ProgramWriter writer(target_, program_);
    const uint32_t end = into + kSliceBytes;
    auto function = std::ranges::upper_bound(
        frames, into, {}, [](const Frames& one) { return one.start + one.size; });
    for (; function != frames.end() && function->start < end; ++function)
        writer.add(*function, into, end);
    if (program_.size() > kRoom)
        return false;
    program_.resize(kRoom, kNop);
    std::memcpy(&bytes_[firstEntry_ + offset / kSliceBytes * kEntryBytes + kAbsoluteHeaderBytes],
                program_.data(), kRoom);
    return true;
}

} // namespace kalua::backend
