#include "lib/Text.h"

#include "system/Search.h"

namespace kalua::vm::lib {

void raiseStringTooLarge(lua_State* L) {
    luaL_error(L, "resulting string too large");
}

size_t findBytes(std::string_view text, std::string_view wanted, size_t from) {
    if (wanted.empty())
        return from;
    // Looking for the first byte needs no preparation, and wins unless that byte is common.
    constexpr int kFalseStarts = 8;
    for (int attempt = 0; attempt < kFalseStarts; ++attempt, ++from) {
        from = text.find(wanted[0], from);
        if (from == std::string_view::npos || wanted.size() == 1 ||
            text.substr(from).starts_with(wanted))
            return from;
    }
    const size_t found = system::search(text.substr(from), wanted);
    return found != std::string_view::npos ? from + found : found;
}

void TextBuilder::addNumber(double number) {
    NumberText digits;
    add(formatNumber(number, digits));
}

void TextBuilder::grow(size_t count) {
    const size_t used = size();
    if (used + count > String::kMaxSize)
        raiseStringTooLarge(L);
    const size_t capacity = std::clamp<size_t>(2 * (end_ - begin_), used + count, String::kMaxSize);
    auto* larger = static_cast<char*>(withRoom([&] { return allocateRaw(L, capacity); }));
    std::memcpy(larger, begin_, used);
    release();
    begin_ = larger;
    next_ = larger + used;
    end_ = larger + capacity;
}

} // namespace kalua::vm::lib
