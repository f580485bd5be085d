// The bytes of a safepoint's record, all numbers being base-128 varints:
//
//   record     calleeFrameOffset / 8, root count, state count, size of the roots, roots, state
//   location   place << 5 | type << 2 | kind; then a Constant's bits, or an Address in 8 plain
//   bytes
//
// The place is a register's number or a frame offset / 8. No size depends on an address.
#pragma once

#include "runtime/Safepoints.h"

namespace kalua::backend::safepoint_encoding {

inline constexpr unsigned kTypeShift = 2;
inline constexpr unsigned kPlaceShift = 5;

inline void writeNumber(std::vector<uint8_t>& out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        out.push_back(static_cast<uint8_t>(number | 0x80));
    }
    out.push_back(static_cast<uint8_t>(number));
}

inline uint64_t readNumber(const uint8_t*& next) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = *next++;
        number |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) {
            return number;
        }
    }
}

inline void writeBytes(std::vector<uint8_t>& out, uint64_t number, unsigned count) {
    for (unsigned index = 0; index < count; ++index) {
        out.push_back(static_cast<uint8_t>(number >> (8 * index)));
    }
}

inline uint64_t readBytes(const uint8_t* bytes, unsigned count) {
    uint64_t number = 0;
    for (unsigned index = 0; index < count; ++index) {
        number |= uint64_t{bytes[index]} << (8 * index);
    }
    return number;
}

inline void writeLocation(std::vector<uint8_t>& out, const ValueLocation& location) {
    using enum ValueLocation::Kind;
    const uint64_t place = location.kind == Register ? location.payload
                           : location.kind == Frame  ? location.payload / 8
                                                     : 0;
    writeNumber(out, place << kPlaceShift | static_cast<uint64_t>(location.type) << kTypeShift |
                         static_cast<uint64_t>(location.kind));
    if (location.kind == Constant) {
        writeNumber(out, location.payload);
    } else if (location.kind == Address) {
        writeBytes(out, location.payload, 8);
    }
}

inline ValueLocation readLocation(const uint8_t*& next) {
    const uint64_t head = readNumber(next);
    ValueLocation location{static_cast<ValueLocation::Kind>(head & 3),
                           static_cast<Type>((head >> kTypeShift) & 7), head >> kPlaceShift};
    switch (location.kind) {
    case ValueLocation::Kind::Register: break;
    case ValueLocation::Kind::Frame: location.payload *= 8; break;
    case ValueLocation::Kind::Constant: location.payload = readNumber(next); break;
    case ValueLocation::Kind::Address:
        location.payload = readBytes(next, 8);
        next += 8;
        break;
    }
    return location;
}

static_assert(kTypeNames.size() <= 1U << (kPlaceShift - kTypeShift));

} // namespace kalua::backend::safepoint_encoding
