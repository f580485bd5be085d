#include "debug/Description.h"

#include "support/Text.h"

#include <bit>

namespace kalua::backend {
namespace {

/// Whether the bytes beyond ASCII come in the sequences of UTF-8, and make no control character.
bool isPlainUtf8(std::string_view text) {
    int owed = 0;
    unsigned char previous = 0;
    for (const unsigned char byte : text) {
        const int ones = std::countl_one(byte);
        if ((ones == 1) != (owed > 0) || ones > 4 || (previous == 0xc2 && byte < 0xa0))
            return false;
        owed = ones > 1 ? ones - 1 : owed - ones;
        previous = byte;
    }
    return owed == 0;
}

} // namespace

void Description::addRow(uint32_t offset, Place place) {
    if (!rows.empty() && rows.back().offset == offset)
        rows.pop_back();
    if (offset < frames.size && (rows.empty() || rows.back().place != place))
        rows.push_back({offset, place});
}

std::string displayed(std::string_view name) {
    const bool isPlain = isPlainUtf8(name);
    return escaped(name, [&](unsigned char byte) { return byte > 0x7f && !isPlain; });
}

} // namespace kalua::backend
