#pragma once

#include <charconv>
#include <optional>
#include <string>

#if defined(_LIBCPP_VERSION) && !defined(_WIN32)
#include <clocale>
#include <cstdlib>
#ifdef __APPLE__
#include <xlocale.h>
#endif
#endif

namespace kalua::backend::system {

/// All of `text` as a float or a double, in any locale.
template <class Number>
std::optional<Number> parseDecimal(std::string_view text) {
#if defined(_LIBCPP_VERSION) && !defined(_WIN32) // Apple's has `from_chars` only from macOS 26
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string whole(text);
    char* stop = nullptr;
    const Number number = std::is_same_v<Number, float> ? strtof_l(whole.c_str(), &stop, plain)
                                                        : strtod_l(whole.c_str(), &stop, plain);
    const bool isRead = !text.empty() && stop == whole.data() + whole.size();
#else
    Number number{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool isRead = error == std::errc() && stop == text.data() + text.size();
#endif
    return isRead ? std::optional(number) : std::nullopt;
}

} // namespace kalua::backend::system
