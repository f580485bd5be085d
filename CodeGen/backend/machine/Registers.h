// Registers of either target under one numbering, and the places where a value can be.
#pragma once

#include "ir/Types.h"

#include <bit>
#include <initializer_list>

namespace kalua::backend {

/// General registers by hardware number, then vector registers from `kFirstVector` on.
using Register = uint8_t;
inline constexpr Register kFirstVector = 32;
inline constexpr Register kRegisterCount = 64;
inline constexpr Register kNoRegister = 0xff;

constexpr bool isVector(Register reg) {
    return reg >= kFirstVector;
}
constexpr Register vectorRegister(uint32_t number) {
    return static_cast<Register>(kFirstVector + number);
}
constexpr uint32_t hardwareNumber(Register reg) {
    return reg % kFirstVector;
}

class RegisterSet {
public:
    constexpr RegisterSet() = default;
    /// `kNoRegister` adds nothing.
    constexpr RegisterSet(std::initializer_list<Register> registers) {
        for (const Register reg : registers)
            add(reg);
    }
    /// From `first` to `last`, both included.
    static constexpr RegisterSet range(Register first, Register last) {
        return fromBits((UINT64_MAX << first) & (UINT64_MAX >> (kRegisterCount - 1 - last)));
    }

    constexpr bool has(Register reg) const { return (bits_ & bit(reg)) != 0; }
    constexpr bool empty() const { return bits_ == 0; }
    constexpr int size() const { return std::popcount(bits_); }
    /// The lowest and the highest; `kNoRegister` if there is none.
    constexpr Register first() const { return empty() ? kNoRegister : std::countr_zero(bits_); }
    constexpr Register last() const { return empty() ? kNoRegister : std::bit_width(bits_) - 1; }

    constexpr void add(Register reg) { bits_ |= bit(reg); }
    /// Without a branch; `reg` must be one.
    constexpr void addIf(bool holds, Register reg) { bits_ |= uint64_t{holds} << reg; }
    constexpr void remove(Register reg) { bits_ &= ~bit(reg); }
    constexpr RegisterSet operator|(RegisterSet other) const {
        return fromBits(bits_ | other.bits_);
    }
    constexpr RegisterSet operator&(RegisterSet other) const {
        return fromBits(bits_ & other.bits_);
    }
    constexpr RegisterSet operator-(RegisterSet other) const {
        return fromBits(bits_ & ~other.bits_);
    }
    constexpr RegisterSet& operator|=(RegisterSet other) { return *this = *this | other; }
    constexpr bool operator==(const RegisterSet&) const = default;

    /// Those in `preferred` if there are any, otherwise all.
    constexpr RegisterSet preferring(RegisterSet preferred) const {
        return (*this & preferred).empty() ? *this : *this & preferred;
    }
    constexpr RegisterSet avoiding(RegisterSet avoided) const {
        return preferring(*this - avoided);
    }

    /// Walks a snapshot, so the set may change meanwhile.
    struct Iterator {
        uint64_t remaining;
        constexpr Register operator*() const { return std::countr_zero(remaining); }
        constexpr void operator++() { remaining &= remaining - 1; }
        constexpr bool operator==(const Iterator&) const = default;
    };
    constexpr Iterator begin() const { return {bits_}; }
    static constexpr Iterator end() { return {0}; }

private:
    static constexpr uint64_t bit(Register reg) {
        return reg < kRegisterCount ? uint64_t{1} << reg : 0;
    }
    static constexpr RegisterSet fromBits(uint64_t bits) {
        RegisterSet set;
        set.bits_ = bits;
        return set;
    }

    uint64_t bits_ = 0;
};

inline constexpr RegisterSet kGeneralRegisters = RegisterSet::range(0, kFirstVector - 1);
inline constexpr RegisterSet kVectorRegisters =
    RegisterSet::range(kFirstVector, kRegisterCount - 1);

constexpr RegisterSet registersFor(Type type) {
    return isInteger(type) ? kGeneralRegisters : kVectorRegisters;
}

/// Two locations are the same place or do not overlap at all.
struct Location {
    enum class Kind : uint8_t {
        None,
        InRegister,
        Frame,    ///< `index` bytes from Frame: a spill slot, or the home of a FrameSlot.
        Argument, ///< `index` bytes from the machine stack pointer, for a C call.
        Incoming, ///< `index` bytes into this function's own stack arguments.
        Floating, ///< Nowhere: floating value number `index`, which is built when needed.
    };

    Kind kind = Kind::None;
    uint32_t index = 0;

    static constexpr Location in(Register reg) { return {Kind::InRegister, reg}; }
    constexpr bool isRegister() const { return kind == Kind::InRegister; }
    constexpr bool isFloating() const { return kind == Kind::Floating; }
    constexpr bool isMemory() const {
        return kind == Kind::Frame || kind == Kind::Argument || kind == Kind::Incoming;
    }
    constexpr Register reg() const { return static_cast<Register>(index); }
    constexpr Value floating() const { return Value(index); }
    constexpr uint64_t key() const { return uint64_t{index} << 8 | static_cast<uint8_t>(kind); }
    constexpr bool operator==(const Location&) const = default;
};

/// The address base + (index << scale) + offset.
struct Place {
    Register base = kNoRegister;
    int64_t offset = 0;
    Register index = kNoRegister;
    uint8_t scale = 0;
};

constexpr uint32_t alignedTo16(uint32_t bytes) {
    return (bytes + 15) & ~15U;
}

} // namespace kalua::backend
