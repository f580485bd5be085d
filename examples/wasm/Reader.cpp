#include "Reader.h"

#include <array>
#include <bit>
#include <charconv>

namespace wasm {
namespace {

const char* toString(Fault fault) {
    switch (fault) {
    case Fault::Malformed: return "malformed";
    case Fault::Invalid: return "invalid";
    case Fault::Unsupported: return "unsupported";
    case Fault::Unlinkable: return "unlinkable";
    }
    return "";
}

bool isUtf8(std::span<const uint8_t> text) {
    constexpr std::array<uint32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < text.size();) {
        const size_t length = std::countl_one(text[at]);
        if (length == 1 || length > 4 || length > text.size() - at)
            return false;
        uint32_t point = text[at++] & (0x7fU >> length);
        for (size_t seen = 1; seen < length; ++seen) {
            if (std::countl_one(text[at]) != 1)
                return false;
            point = point << 6 | (text[at++] & 0x3fU);
        }
        const bool isSurrogate = point >= 0xd800 && point <= 0xdfff;
        if (point < kSmallestOfLength[length] || point > 0x10ffff || isSurrogate)
            return false;
    }
    return true;
}

} // namespace

std::string hex(uint32_t number) {
    std::array<char, 10> text = {'0', 'x'};
    return {text.data(), std::to_chars(&text[2], text.data() + text.size(), number, 16).ptr};
}

ModuleError::ModuleError(Fault fault, uint32_t offset, std::string_view reason)
    : runtime_error(toString(fault) + (" module, at " + hex(offset)) + ": " + std::string(reason)),
      fault(fault), reason(reason) {}

void Reader::fail(Fault fault, std::string_view reason) const {
    throw ModuleError(fault, mark_, reason);
}

void Reader::unknown(const char* what, uint64_t index) const {
    fail(Fault::Invalid, std::string("there is no ") + what + ' ' + std::to_string(index));
}

void Reader::endsEarly() const {
    throw ModuleError(Fault::Malformed, static_cast<uint32_t>(end_ - file_),
                      "the file, section or function ends too early");
}

Reader Reader::take(size_t bytes) {
    if (bytes > rest().size())
        endsEarly();
    Reader part = *this;
    part.mark();
    next_ += bytes;
    part.end_ = next_;
    return part;
}

std::string_view Reader::name() {
    const std::span<const uint8_t> text = take(u32()).rest();
    if (!isUtf8(text))
        fail(Fault::Malformed, "a name is not UTF-8");
    return {reinterpret_cast<const char*>(text.data()), text.size()};
}

uint64_t Reader::leb(uint32_t bits, bool isSigned) {
    uint64_t result = 0;
    for (uint32_t shift = 0;; shift += 7) {
        const uint8_t part = byte();
        result |= uint64_t{part & 0x7fU} << shift;
        if (shift + 7 >= bits) {
            // What the last byte has to spare must be zeros, or copies of the sign.
            const uint32_t used = bits - shift - (isSigned ? 1 : 0);
            if (part >> used != 0 && !(isSigned && part >> used == 0x7f >> used))
                fail(Fault::Malformed, "a number has too many bits");
        }
        if (part < 0x80) {
            const bool isNegative = isSigned && (part & 0x40) != 0 && shift + 7 < 64;
            return isNegative ? result | UINT64_MAX << (shift + 7) : result;
        }
    }
}

} // namespace wasm
