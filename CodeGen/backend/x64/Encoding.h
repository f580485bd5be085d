// The backend's registers as asmjit's, and the few x64 instructions that are encoded by hand.
#pragma once

#include "emit/Asmjit.h"
#include "emit/CodeLayout.h"
#include "x64/X64.h"

#include <asmjit/x86.h>

namespace kalua::backend::x64 {

namespace x86 = asmjit::x86;
using x86::CondCode;
namespace Inst = x86::Inst;

inline x86::Gp wide(Register reg) {
    return x86::gpq(reg);
}
inline x86::Gp narrow(Register reg) {
    return x86::gpd(reg);
}
inline x86::Gp general(Register reg, Type type) {
    return byteSize(type) == 8 ? wide(reg) : narrow(reg);
}
inline x86::Vec xmm(Register reg) {
    return x86::xmm(hardwareNumber(reg));
}
inline x86::Vec vectorFor(Register reg, Type type) {
    return type == Type::V256 ? x86::Vec(xmm(reg).ymm()) : xmm(reg);
}
inline x86::Mem word(Register base, int32_t offset) {
    return x86::qword_ptr(wide(base), offset);
}
inline x86::Mem memoryAt(const Place& place, uint32_t size) {
    const auto offset = static_cast<int32_t>(place.offset);
    if (place.base == kNoRegister)
        return x86::ptr(static_cast<uint64_t>(int64_t{offset}), wide(place.index), place.scale,
                        size);
    return place.index == kNoRegister
               ? x86::ptr(wide(place.base), offset, size)
               : x86::ptr(wide(place.base), wide(place.index), place.scale, offset, size);
}

/// An SSE instruction and its AVX form.
struct Sse {
    Inst::Id legacy;
    Inst::Id vex;
};

uint32_t gapSize(const Gap& gap, int64_t distance);
uint32_t writeGap(const Gap& gap, int64_t distance, uint8_t* out);
std::string gapText(const Gap& gap);

} // namespace kalua::backend::x64
