// A conditional branch reaches 1 MB, or 32 KB if it tests a bit; past that, its opposite skips a
// jump. `adr` and a literal load reach 1 MB too; past that, the distance is added to their own
// address, since `adrp` would tie the code to the start of a page.
#include "a64/Encoding.h"

#include "a64/A64.h"
#include "support/Text.h"

#include <cstring>

namespace kalua::backend::a64 {
namespace {

/// The most that one addition of a shifted immediate covers.
constexpr uint32_t kLongestStep = 0xfff000;

class GapWriter {
public:
    GapWriter(const Gap& gap, int64_t distance, uint8_t* out)
        : gap_(gap), distance_(distance), out_(out) {}

    void run() {
        switch (gap_.kind) {
        case Gap::Kind::Jump: return put(0x14000000 | words(distance_, 26));
        case Gap::Kind::Call: return put(0x94000000 | words(distance_, 26));
        case Gap::Kind::Address: return address(gap_.reg, gap_.size);
        case Gap::Kind::Literal: return literal();
        case Gap::Kind::Align:
            for (uint32_t filled = 0; filled < gap_.size; filled += 4)
                put(0xd503201f);
            return;
        default:
            if (gap_.size == 4)
                return conditional(gap_.code, distance_);
            conditional(gap_.code ^ 1U, 8);
            put(0x14000000 | words(distance_ - 4, 26));
        }
    }

private:
    static uint32_t words(int64_t distance, uint32_t width) {
        return static_cast<uint32_t>(distance >> 2) & ((1U << width) - 1);
    }

    void put(uint32_t instruction) {
        std::memcpy(out_, &instruction, sizeof instruction);
        out_ += sizeof instruction;
    }

    void conditional(uint32_t code, int64_t distance) {
        const uint32_t bit = gap_.bit;
        if (gap_.kind == Gap::Kind::IfFlags) {
            put(0x54000000 | words(distance, 19) << 5 | code);
        } else if (gap_.kind == Gap::Kind::IfZero) {
            put(0x34000000 | (bit / 64) << 31 | code << 24 | words(distance, 19) << 5 | gap_.reg);
        } else {
            put(0x36000000 | (bit / 32) << 31 | code << 24 | (bit % 32) << 19 |
                words(distance, 14) << 5 | gap_.reg);
        }
    }

    void address(uint32_t reg, uint32_t size) {
        put(0x10000000 | words(size == 4 ? distance_ : 0, 19) << 5 | reg);
        if (size == 4)
            return;
        const uint32_t step = (distance_ < 0 ? 0xd1000000 : 0x91000000) | reg << 5 | reg;
        auto remaining = static_cast<uint32_t>(std::abs(distance_));
        for (uint32_t filled = 8; filled < size; filled += 4) {
            const uint32_t part = std::min(remaining & ~0xfffU, kLongestStep);
            put(step | 1U << 22 | part >> 12 << 10);
            remaining -= part;
        }
        put(step | remaining << 10);
    }

    void literal() {
        const uint32_t reg = hardwareNumber(gap_.reg);
        const uint32_t bank = isVector(gap_.reg) ? 1U << 26 : 0;
        const uint32_t sizeCode = gap_.bit / 64U; // Of 32, 64 and 128 bits.
        if (gap_.size == 4)
            return put(0x18000000 | bank | sizeCode << 30 | words(distance_, 19) << 5 | reg);
        constexpr std::array<uint32_t, 3> kLoads = {0xb9400000, 0xf9400000, 0x39c00000};
        address(kAssist, gap_.size - 4);
        put(kLoads[sizeCode] | bank | uint32_t{kAssist} << 5 | reg);
    }

    const Gap& gap_;
    int64_t distance_;
    uint8_t* out_;
};

std::string registerName(Register reg, uint32_t width) {
    return (isVector(reg) ? "sdq" : "wx")[width / 64] + toChars(hardwareNumber(reg));
}

} // namespace

uint32_t gapSize(const Gap& gap, int64_t distance) {
    const int64_t reach = int64_t{1} << (gap.kind == Gap::Kind::IfBitZero ? 15 : 20);
    if (std::abs(distance) < reach || gap.kind == Gap::Kind::Jump || gap.kind == Gap::Kind::Call)
        return 4;
    const auto steps = static_cast<uint32_t>(std::abs(distance) / kLongestStep + 1);
    switch (gap.kind) {
    case Gap::Kind::Address: return 4 * (steps + 2);
    case Gap::Kind::Literal: return 4 * (steps + 3);
    default: return 8;
    }
}

uint32_t writeGap(const Gap& gap, int64_t distance, uint8_t* out) {
    GapWriter(gap, distance, out).run();
    return gap.size / 4;
}

std::string gapText(const Gap& gap) {
    const std::string test = gap.code == 0 ? "z " : "nz ";
    switch (gap.kind) {
    case Gap::Kind::Jump: return "b";
    case Gap::Kind::Call: return "bl";
    case Gap::Kind::IfFlags: return "b." + std::string(kConditionNames.at(gap.code));
    case Gap::Kind::IfZero: return "cb" + test + registerName(gap.reg, gap.bit) + ',';
    case Gap::Kind::IfBitZero:
        return "tb" + test + registerName(gap.reg, gap.bit + 32U) + ", " +
               toChars(unsigned{gap.bit}) + ',';
    case Gap::Kind::Literal: return "ldr " + registerName(gap.reg, gap.bit) + ',';
    default: return "adr " + registerName(gap.reg, 64) + ',';
    }
}

} // namespace kalua::backend::a64
