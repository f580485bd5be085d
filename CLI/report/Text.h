// Words and tables for a terminal.
#pragma once

#include "kalua/LoweringStats.h"
#include "kalua/Target.h"

#include <string_view>

namespace kalua::cli {

/// With `\xNN` for each byte of a control character or of invalid UTF-8, so that a user's text
/// stays on its line and cannot command the terminal.
std::string printable(std::string_view text);

using Row = std::vector<std::string>;

/// Aligns the first `textColumns` to the left, and the rest to the right.
std::string formatTable(const std::vector<Row>& rows, size_t textColumns);

// These four are printable.
std::string position(std::string_view source, int line);
std::string functionName(const FunctionStats& function);
std::string functionPosition(const FunctionStats& function);
/// Why it was compiled, and for which loop.
std::string reasonFor(const FunctionStats& function);
/// Its kind, its message, and its count if that is more than one.
std::string describe(const Remark& remark);

/// "1 function" or "2 functions".
std::string countOf(size_t count, std::string_view noun);
/// `share` is from 0 to 1.
std::string percent(double share);

constexpr const char* targetName(Target target) {
    switch (target) {
    case Target::X64: return "x64";
    case Target::X64Ms: return "x64_ms";
    case Target::A64Apple: return "a64_apple";
    default: return "a64";
    }
}

} // namespace kalua::cli
