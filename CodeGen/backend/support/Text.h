// Numbers and users' bytes as text, for listings and messages.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace kalua::backend {

template <class... Arguments>
std::string toChars(Arguments... arguments) {
    std::array<char, 32> buffer{};
    return {buffer.data(),
            std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

inline std::string hex(uint64_t bits) {
    return "0x" + toChars(bits, 16);
}

/// Writes control characters as `\xNN`, and also whatever `alsoEscape` asks for.
template <class Predicate>
std::string escaped(std::string_view text, Predicate alsoEscape) {
    std::string result;
    for (const unsigned char byte : text)
        if (byte < ' ' || byte == 0x7f || alsoEscape(byte))
            result += (byte < 16 ? "\\x0" : "\\x") + toChars(unsigned{byte}, 16);
        else
            result += static_cast<char>(byte);
    return result;
}

inline std::string quote(std::string_view text) {
    const auto special = [](unsigned char byte) {
        return byte == '"' || byte == '\\' || byte > 0x7f;
    };
    return '"' + escaped(text, special) + '"';
}

} // namespace kalua::backend
