#include "a64/Writer.h"

#include "support/Text.h"

namespace kalua::backend::a64 {
namespace {

using namespace Inst;

/// How to build an integer from 16-bit pieces: start from all zeros or all ones, whichever leaves
/// fewer to insert.
struct Pieces {
    explicit Pieces(uint64_t value)
        : bits(value), type(value <= UINT32_MAX ? Type::I32 : Type::I64) {
        uint32_t notOnes = 0;
        for (uint32_t shift = 0; shift < byteSize(type) * 8; shift += 16) {
            count += at(shift) != 0 ? 1 : 0;
            notOnes += at(shift) != UINT16_MAX ? 1 : 0;
        }
        background = notOnes < count ? UINT16_MAX : 0;
        count = std::min(count, notOnes);
    }
    uint16_t at(uint32_t shift) const { return static_cast<uint16_t>(bits >> shift); }
    bool isPattern() const { return count > 1 && isLogicalImmediate(bits, type); }

    uint64_t bits;
    Type type;
    uint16_t background = 0;
    uint32_t count = 0;
};

} // namespace

Reg sized(Register reg, uint32_t size) {
    if (!isVector(reg))
        return size == 8 ? wide(reg) : narrow(reg);
    const arm::Vec whole = vector(reg);
    return size == 4 ? Reg(whole.s()) : size == 8 ? Reg(whole.d()) : Reg(whole.q());
}

Transfer loadOf(Register reg, Type type, Access access) {
    switch (access) {
    case Access::U8: return {kIdLdrb, kIdLdurb, 1};
    case Access::S8: return {kIdLdrsb, kIdLdursb, 1};
    case Access::U16: return {kIdLdrh, kIdLdurh, 2};
    case Access::S16: return {kIdLdrsh, kIdLdursh, 2};
    case Access::S32: return {kIdLdrsw, kIdLdursw, 4};
    default:
        return isVector(reg) ? Transfer{kIdLdr_v, kIdLdur_v, byteSize(type)}
                             : Transfer{kIdLdr, kIdLdur, byteSize(type)};
    }
}

Transfer storeOf(Register reg, Type type, Access access) {
    switch (const uint32_t size = byteSize(access, type)) {
    case 1: return {kIdStrb, kIdSturb, size};
    case 2: return {kIdStrh, kIdSturh, size};
    default:
        return isVector(reg) ? Transfer{kIdStr_v, kIdStur_v, size}
                             : Transfer{kIdStr, kIdStur, size};
    }
}

void Writer::nameShift(arm::Shift shift) {
    if (put_.isLogged()) {
        const auto name = [&] {
            switch (shift.op()) {
            case arm::ShiftOp::kLSR: return "lsr ";
            case arm::ShiftOp::kASR: return "asr ";
            case arm::ShiftOp::kSXTW: return "sxtw ";
            default: return "lsl ";
            }
        };
        put_.respell(name() + toChars(shift.value()));
    }
}

uint32_t Writer::costOf(uint64_t bits) {
    const Pieces pieces(bits);
    return pieces.isPattern() ? 1 : std::max(pieces.count, 1U);
}

void Writer::loadInteger(Register reg, uint64_t bits) {
    const Pieces pieces(bits);
    const arm::Gp to = general(reg, pieces.type);
    if (pieces.count <= 1 || pieces.isPattern())
        return put_(kIdMov, to, Imm(bits));
    Inst::Id instruction = pieces.background == 0 ? kIdMovz : kIdMovn;
    for (uint32_t shift = 0; shift < byteSize(pieces.type) * 8; shift += 16) {
        if (const uint16_t piece = pieces.at(shift); piece != pieces.background) {
            shifted(arm::lsl(shift), instruction, to,
                    Imm(instruction == kIdMovn ? piece ^ UINT16_MAX : piece));
            instruction = kIdMovk;
        }
    }
}

void Writer::move(Register to, Register from, Type type) {
    if (isVector(to) != isVector(from))
        put_(kIdFmov_v, typed(to, type), typed(from, type));
    else if (to != from && isVector(to))
        put_(kIdMov_v, vector(to).b16(), vector(from).b16());
    else if (to != from)
        put_(kIdMov, general(to, type), general(from, type));
}

void Writer::addImmediate(const arm::Gp& to, const arm::Gp& from, int64_t constant, bool sets) {
    const Inst::Id instruction =
        constant < 0 ? (sets ? kIdSubs : kIdSub) : (sets ? kIdAdds : kIdAdd);
    put_(instruction, to, from, Imm(std::abs(constant)));
}

void Writer::addIndex(Register to, Register base, const Place& place) {
    // Only the extending form takes the stack pointer.
    const arm::Shift shift = base == kStack ? arm::uxtx(place.scale) : arm::lsl(place.scale);
    shifted(shift, kIdAdd, wide(to), wide(base), wide(place.index));
}

void Writer::computeAddress(Register to, const Place& place) {
    Register base = place.base;
    int64_t offset = place.offset;
    if (std::abs(offset) >= int64_t{1} << 24) {
        loadInteger(kAssist, static_cast<uint64_t>(offset));
        const Register sum = place.index == kNoRegister ? to : kAssist;
        addIndex(sum, base, {.index = kAssist});
        base = sum;
        offset = 0;
    }
    if (place.index != kNoRegister) {
        addIndex(to, base, place);
        base = to;
    }
    for (const int64_t part : {offset / 4096 * 4096, offset % 4096}) {
        if (part != 0) {
            addImmediate(wide(to), wide(base), part);
            base = to;
        }
    }
    move(to, base, Type::I64);
}

// An address is a base with an index or with an offset, never both, and only the access's own size
// may scale the index.
void Writer::transfer(Transfer kind, const Reg& reg, Place place) {
    const auto isScaled = [&](int64_t offset) {
        return offset >= 0 && offset % kind.size == 0 && offset / kind.size < 4096;
    };
    const auto fits = [&](int64_t offset) {
        return isScaled(offset) || (offset >= -256 && offset < 256);
    };
    const bool indexed = place.index != kNoRegister;
    if (indexed && place.offset == 0 && (place.scale == 0 || 1U << place.scale == kind.size)) {
        return put_(kind.scaled, reg,
                    arm::ptr(wide(place.base), wide(place.index), arm::lsl(place.scale)));
    }
    if (indexed || !fits(place.offset)) {
        const int64_t low = place.offset & 0xfff;
        const int64_t kept = fits(place.offset) ? place.offset : fits(low) ? low : 0;
        place.offset -= kept;
        computeAddress(kAssist, place);
        place = {kAssist, kept};
    }
    put_(isScaled(place.offset) ? kind.scaled : kind.unscaled, reg,
         arm::ptr(wide(place.base), static_cast<int32_t>(place.offset)));
}

void Writer::transferAll(bool loads, RegisterSet registers, uint32_t size, uint32_t offset) {
    for (; !registers.empty(); offset += 2 * size) {
        const Register first = registers.first();
        registers.remove(first);
        const Register second = registers.first();
        registers.remove(second);
        const arm::Mem memory = arm::ptr(arm::sp, static_cast<int32_t>(offset));
        if (second == kNoRegister) {
            put_((loads ? loadOf : storeOf)(first, Type::I64, Access::Full).scaled,
                 sized(first, size), memory);
        } else {
            put_(isVector(first) ? (loads ? kIdLdp_v : kIdStp_v) : (loads ? kIdLdp : kIdStp),
                 sized(first, size), sized(second, size), memory);
        }
    }
}

void Writer::pushFrameRecord(uint32_t bytes) {
    put_(kIdStp, wide(kFramePointer), wide(kLink),
         arm::ptr_pre(arm::sp, -static_cast<int32_t>(bytes)));
}

void Writer::popFrameRecord(uint32_t bytes) {
    put_(kIdLdp, wide(kFramePointer), wide(kLink),
         arm::ptr_post(arm::sp, static_cast<int32_t>(bytes)));
}

} // namespace kalua::backend::a64
