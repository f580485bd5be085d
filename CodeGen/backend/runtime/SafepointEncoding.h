// The bytes of a safepoint's record. Numbers are base-128 varints.
//
//   record     calleeFrameOffset / 8, state count, root count, the state, the roots that it lacks
//   location   one byte of `kShortForms` for a common type in a register or a low slot; otherwise
//              kLongForm + (type << 2 | kind), and then a register's number, a frame offset / 8, a
//              constant as `foldConstant` leaves it, or an address in 8 plain bytes
//
// No size depends on an address.
#pragma once

#include "runtime/Safepoints.h"

namespace kalua::backend::safepoint_encoding {

/// The first `count` places of one kind and type, which take the codes from `first` on.
struct ShortForm {
    ValueLocation::Kind kind;
    Type type;
    uint8_t first;
    uint8_t count;
};

inline constexpr auto kShortForms = [] {
    using enum ValueLocation::Kind;
    return std::to_array<ShortForm>({
        {Frame, Type::Tagged, 0, 80},
        {Register, Type::Tagged, 80, 16},
        {Frame, Type::F64, 96, 32},
        {Register, Type::F64, 128, 16},
        {Frame, Type::Ref, 144, 32},
        {Register, Type::Ref, 176, 16},
        {Register, Type::I64, 192, 16},
        {Register, Type::I32, 208, 16},
    });
}();
inline constexpr uint8_t kLongForm = 224;
static_assert(kLongForm + (static_cast<unsigned>(Type::V128) << 2 | 3) <= UINT8_MAX);

inline void writeNumber(std::vector<uint8_t>& out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        out.push_back(static_cast<uint8_t>(number | 0x80));
    out.push_back(static_cast<uint8_t>(number));
}

inline uint64_t readNumber(const uint8_t*& next) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = *next++;
        number |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80)
            return number;
    }
}

inline void writeBytes(std::vector<uint8_t>& out, uint64_t number, unsigned count) {
    for (unsigned index = 0; index < count; ++index)
        out.push_back(static_cast<uint8_t>(number >> (8 * index)));
}

inline uint64_t readBytes(const uint8_t* bytes, unsigned count) {
    uint64_t number = 0;
    for (unsigned index = 0; index < count; ++index)
        number |= uint64_t{bytes[index]} << (8 * index);
    return number;
}

/// Makes small numbers of the usual constants: round doubles, and integers near 0 of either sign.
inline uint64_t foldConstant(uint64_t bits, Type type) {
    return type == Type::F64 ? __builtin_bswap64(bits) : bits << 1 ^ (0 - (bits >> 63));
}

inline uint64_t unfoldConstant(uint64_t folded, Type type) {
    return type == Type::F64 ? __builtin_bswap64(folded) : folded >> 1 ^ (0 - (folded & 1));
}

inline void writeLocation(std::vector<uint8_t>& out, const ValueLocation& location) {
    using enum ValueLocation::Kind;
    const auto [kind, type, payload] = location;
    const uint64_t place = kind == Frame ? payload / 8 : payload;
    for (const ShortForm& form : kShortForms)
        if (form.kind == kind && form.type == type && place < form.count)
            return out.push_back(static_cast<uint8_t>(form.first + place));
    out.push_back(kLongForm + (static_cast<uint8_t>(type) << 2 | static_cast<uint8_t>(kind)));
    if (kind == Address)
        writeBytes(out, payload, 8);
    else
        writeNumber(out, kind == Constant ? foldConstant(payload, type) : place);
}

inline ValueLocation readLocation(const uint8_t*& next) {
    using enum ValueLocation::Kind;
    const uint8_t code = *next++;
    for (const ShortForm& form : kShortForms) {
        if (code < form.first + form.count) {
            const uint64_t place = code - form.first;
            return {form.kind, form.type, form.kind == Frame ? place * 8 : place};
        }
    }
    const auto kind = static_cast<ValueLocation::Kind>((code - kLongForm) & 3);
    const auto type = static_cast<Type>((code - kLongForm) >> 2);
    switch (kind) {
    case Register: return {kind, type, readNumber(next)};
    case Frame: return {kind, type, readNumber(next) * 8};
    case Constant: return {kind, type, unfoldConstant(readNumber(next), type)};
    default: next += 8; return {kind, type, readBytes(next - 8, 8)};
    }
}

} // namespace kalua::backend::safepoint_encoding
