#pragma once

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

namespace kalua::cli {

/// All of `text` as a number of this type, unless it is too large for that.
template <typename Number>
std::optional<Number> parseNumber(const std::string& text) {
    const char* end = text.data() + text.size();
    Number number{};
    if constexpr (std::is_integral_v<Number>) {
        const auto [stop, error] = std::from_chars(text.data(), end, number);
        return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
    } else {
        // Not `from_chars`, which macOS lacks before version 26. The command sets no locale.
        char* stop = nullptr;
        errno = 0;
        number = std::is_same_v<Number, float> ? std::strtof(text.c_str(), &stop)
                                               : std::strtod(text.c_str(), &stop);
        const bool isTooLarge = errno == ERANGE && std::isinf(number);
        return !text.empty() && stop == end && !isTooLarge ? std::optional(number) : std::nullopt;
    }
}

} // namespace kalua::cli
