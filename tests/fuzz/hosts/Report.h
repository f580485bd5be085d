// What a child process tells its parent. It lies in shared memory, and can be read after a crash.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>

/// Its arguments one after another, numbers in decimal.
template <typename... Parts>
std::string join(const Parts&... parts) {
    std::string text;
    const auto add = [&](const auto& part) {
        if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(part)>>)
            text += std::to_string(part);
        else
            text += part;
    };
    (add(parts), ...);
    return text;
}

struct Report {
    char tier[64];
    /// Empty if nothing was found. The same for two findings that look like the same fault.
    char symptom[160];
    char detail[1024];
    /// The calls that the current tier has made, and what they gave. Tiers must write the same.
    char transcript[1 << 18];
    size_t size;

    void write(std::string_view text) {
        size += text.copy(transcript + size, sizeof transcript - size);
    }
    [[nodiscard]] std::string_view written() const { return {transcript, size}; }

    [[noreturn]] void fail(const std::string& what, const std::string& more = "") {
        std::snprintf(symptom, sizeof symptom, "%s", what.c_str());
        std::snprintf(detail, sizeof detail, "%s", more.c_str());
        std::_Exit(0);
    }
};
