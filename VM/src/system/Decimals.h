// `std::from_chars` for a double, which libc++ has only from version 20, and Apple's from macOS 26.
// The bytecode compiler is linked apart and needs it too, so it is all in this header.
#pragma once

#include <charconv>
#include <string>

#if defined(_LIBCPP_VERSION) && !defined(_WIN32)
#define KALUA_READS_WITH_STRTOD
#include <clocale>
#include <cstdlib>
#ifdef __APPLE__
#include <xlocale.h>
#endif
#endif

namespace kalua::vm::system {

/// The text has no `-` and no `0x`. One that is out of range may instead give infinity or zero.
inline std::from_chars_result readDouble(std::string_view text, double& number, bool isHex) {
#ifdef KALUA_READS_WITH_STRTOD
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    // The sign keeps `strtod` from taking another, or a space.
    const std::string_view prefix = isHex ? "+0x" : "+";
    const std::string whole = std::string(prefix).append(text);
    char* stop = nullptr;
    number = strtod_l(whole.c_str(), &stop, plain);
    if (const char* start = &whole[prefix.size()]; stop > start)
        return {text.data() + (stop - start), std::errc()};
    return {text.data(), std::errc::invalid_argument};
#else
    // GCC 12 would take this for the sign of an exponent.
    if (isHex && text.find("+-") != std::string_view::npos)
        return {text.data(), std::errc::invalid_argument};
    return std::from_chars(text.data(), text.data() + text.size(), number,
                           isHex ? std::chars_format::hex : std::chars_format::general);
#endif
}

} // namespace kalua::vm::system
