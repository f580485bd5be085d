// Reads the numbers and names of the binary format, and says where a module is at fault.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace wasm {

enum class Fault : uint8_t { Malformed, Invalid, Unsupported, Unlinkable };

class ModuleError : public std::runtime_error {
public:
    ModuleError(Fault fault, uint32_t offset, std::string_view reason);

    Fault fault;
    /// The message without the fault and the offset.
    std::string reason;
};

std::string hex(uint32_t number);

class Reader {
public:
    Reader() = default;
    explicit Reader(std::span<const uint8_t> file)
        : file_(file.data()), next_(file_), end_(file_ + file.size()) {}

    /// From the start of the file.
    uint32_t offset() const { return static_cast<uint32_t>(next_ - file_); }
    std::span<const uint8_t> rest() const { return {next_, end_}; }
    bool isAtEnd() const { return next_ == end_; }

    /// Begins an instruction or an entry of a section, which is what later errors point at.
    void mark() { mark_ = offset(); }
    uint32_t markedOffset() const { return mark_; }
    [[noreturn]] void fail(Fault fault, std::string_view reason) const;
    /// For the rules of validation.
    void require(bool holds, const char* reason) const {
        if (!holds) [[unlikely]]
            fail(Fault::Invalid, reason);
    }

    uint8_t peek() const {
        if (isAtEnd()) [[unlikely]]
            endsEarly();
        return *next_;
    }
    uint8_t byte() {
        const uint8_t result = peek();
        ++next_;
        return result;
    }
    template <class Number>
    Number fixed() {
        Number result;
        std::memcpy(&result, take(sizeof result).next_, sizeof result);
        return result;
    }

    // Most numbers have one byte.
    uint32_t u32() { return peek() < 0x80 ? *next_++ : static_cast<uint32_t>(leb(32, false)); }
    uint64_t u64() { return peek() < 0x80 ? *next_++ : leb(64, false); }
    int64_t signedNumber(uint32_t bits) {
        return peek() < 0x80 ? (*next_++ ^ 0x40) - 0x40 : static_cast<int64_t>(leb(bits, true));
    }

    /// An index that must be below `count`. `what` names its space.
    uint32_t index(size_t count, const char* what) {
        const uint32_t result = u32();
        if (result >= count) [[unlikely]]
            unknown(what, result);
        return result;
    }
    [[noreturn]] void unknown(const char* what, uint64_t index) const;

    /// Passes over some bytes, and gives a reader of them.
    Reader take(size_t bytes);
    std::string_view name();

private:
    uint64_t leb(uint32_t bits, bool isSigned);
    [[noreturn]] void endsEarly() const;

    const uint8_t* file_ = nullptr;
    const uint8_t* next_ = nullptr;
    const uint8_t* end_ = nullptr;
    uint32_t mark_ = 0;
};

} // namespace wasm
