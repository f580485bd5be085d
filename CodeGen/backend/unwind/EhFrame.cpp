#include "unwind/EhFrame.h"

#include <algorithm>
#include <array>

namespace kalua::backend {
namespace {

// The instructions of DWARF 4's section 6.4.2. The first three hold an operand in their low bits.
// A zero does nothing, and so pads.
enum : uint8_t {
    kAdvance = 0x40,
    kOffset = 0x80,
    kRestore = 0xc0,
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

/// Writes the instructions that lead from each row to the next.
class ProgramWriter {
public:
    ProgramWriter(Target target, Bytes& out) : target_(target), out_(out) {}

    /// Adds the rows that hold anywhere from `begin` to `end`, where the entry's code lies.
    void add(const Frames& frames, uint32_t begin, uint32_t end) {
        advanceTo(std::max(frames.start, begin) - begin);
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
    void put(uint8_t byte) { out_.put(byte); }

    void advanceTo(uint32_t offset) {
        const uint32_t distance = offset - offset_;
        offset_ = offset;
        if (distance > kLargestInlineOperand) {
            put(kAdvance4);
            out_.put(distance);
        } else if (distance != 0) {
            put(kAdvance | distance);
        }
    }

    void putWithColumn(uint8_t instruction, uint8_t extended, uint8_t column) {
        if (column <= kLargestInlineOperand)
            return put(instruction | column);
        put(extended);
        out_.putUnsigned(column);
    }
    void restore(uint8_t column) { putWithColumn(kRestore, kRestoreExtended, column); }
    void save(uint8_t column, uint32_t depth) {
        putWithColumn(kOffset, kOffsetExtended, column);
        out_.putUnsigned(depth / kWord);
    }

    void defineTop(const FrameRule& rule) {
        const uint8_t base = columnOf(target_, rule.base);
        if (rule.roundsBase) {
            put(kDefineTopByExpression);
            const size_t length = out_.size();
            out_.append({0, static_cast<uint8_t>(kFromRegister + base), 15, kSignedByte,
                         static_cast<uint8_t>(-16), kAnd, kPlus});
            out_.putUnsigned(rule.depth);
            out_.patch(length, static_cast<uint8_t>(out_.size() - length - 1));
            return;
        }
        if (rule.base == rule_.base && !rule_.roundsBase) {
            put(kDefineTopOffset);
        } else {
            put(kDefineTop);
            put(base);
        }
        out_.putUnsigned(rule.depth);
    }

    void placeReturnAddress(const FrameRule& rule) {
        const uint8_t column = returnColumn(target_);
        if (rule.returnRegister == kNoRegister)
            save(column, rule.returnDepth);
        else if (const uint8_t holder = columnOf(target_, rule.returnRegister); holder != column)
            out_.append({kInRegister, column, holder});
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
    Bytes& out_;
    uint32_t offset_ = 0;
    FrameRule rule_;
};

/// Pads the entry that starts at `start`, and fills in its length.
void closeEntry(Bytes& out, size_t start) {
    out.align(kWord);
    out.patch(start, static_cast<uint32_t>(out.size() - start - sizeof(uint32_t)));
}

void writeCommonEntry(Bytes& out, Target target, bool isRelative) {
    constexpr uint8_t kVersion = 1;
    constexpr uint8_t kCodeFactor = 1;
    constexpr uint8_t kDataFactor = 0x80 - kWord; // -8, as a signed number of 7 bits
    out.put(uint64_t{0});
    out.append({kVersion, 'z', 'R', 0, kCodeFactor, kDataFactor, returnColumn(target), 1,
                isRelative ? kRelative32 : kAbsolute});
    closeEntry(out, 0);
}

constexpr size_t kAbsoluteHeaderBytes = 4 + 4 + 8 + 8 + 1;

void openEntry(Bytes& out, CodePlace code, uint32_t size) {
    out.put(uint32_t{0});
    out.put(static_cast<uint32_t>(out.size())); // the way back to the common entry
    if (code.isRelative) {
        out.put(static_cast<int32_t>(code.address - std::ssize(out)));
        out.put(size);
    } else {
        out.put(code.address);
        out.put(uint64_t{size});
    }
    out.put(uint8_t{0}); // no augmentation
}

} // namespace

EhFrame writeEhFrame(Target target, std::span<const Frames> frames, CodePlace code) {
    EhFrame section;
    Bytes out;
    writeCommonEntry(out, target, code.isRelative);
    for (const Frames& function : frames) {
        section.entries.push_back(static_cast<uint32_t>(out.size()));
        openEntry(out, {code.address + function.start, code.isRelative}, function.size);
        ProgramWriter(target, out).add(function, function.start, function.start + function.size);
        closeEntry(out, section.entries.back());
    }
    out.put(uint32_t{0});
    section.bytes = std::move(out).take();
    return section;
}

SlicedEhFrame::SlicedEhFrame(Target target, uintptr_t start, size_t size) : target_(target) {
    writeCommonEntry(bytes_, target, false);
    firstEntry_ = bytes_.size();
    bytes_.reserve(firstEntry_ + size / kSliceBytes * kEntryBytes + sizeof(uint32_t));
    for (size_t offset = 0; offset < size; offset += kSliceBytes) {
        const size_t entry = bytes_.size();
        openEntry(bytes_, {static_cast<int64_t>(start + offset)}, kSliceBytes);
        bytes_.padTo(entry + kEntryBytes);
        closeEntry(bytes_, entry);
    }
    bytes_.put(uint32_t{0});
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
    program_.padTo(kRoom);
    bytes_.overwrite(firstEntry_ + offset / kSliceBytes * kEntryBytes + kAbsoluteHeaderBytes,
                     program_.view());
    return true;
}

} // namespace kalua::backend
