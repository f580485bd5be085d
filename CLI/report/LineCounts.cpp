#include "report/LineCounts.h"

#include <fmt/core.h>

#include <utility>

namespace kalua::cli {

namespace {

/// Neither format can quote, so a byte that would end the field is spelt `\xNN`.
std::string escaped(std::string_view text, std::string_view reserved) {
    std::string result;
    for (const char byte : text)
        if (reserved.find(byte) != std::string_view::npos)
            result += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
        else
            result += byte;
    return result;
}

/// A path keeps all else, since the reader must find the file by it.
std::string pathOf(const FileCounts& file) {
    return escaped(file.path, "\n\r");
}

/// Bytecode can have any name. LCOV ends one at a comma, and Callgrind takes `(1)` for a number.
std::string nameOf(const FunctionCounts& function) {
    return escaped(function.name, "\n\r,(");
}

} // namespace

std::string lcovOf(std::span<const FileCounts> files) {
    std::string text = "TN:\n";
    for (const FileCounts& file : files) {
        text += fmt::format("SF:{}\n", pathOf(file));
        for (const FunctionCounts& function : file.functions) {
            text += fmt::format("FN:{},{}\n", function.line, nameOf(function));
            bool isFirst = true;
            for (const auto& [line, counts] : function.lines) {
                if (!counts.runs)
                    continue;
                // As upstream has it, a function's count is that of its first line.
                if (std::exchange(isFirst, false))
                    text += fmt::format("FNDA:{},{}\n", *counts.runs, nameOf(function));
                text += fmt::format("DA:{},{}\n", line, *counts.runs);
            }
        }
        text += "end_of_record\n";
    }
    return text;
}

std::string callgrindOf(std::span<const FileCounts> files) {
    std::string text = "version: 1\ncreator: Kalua\nevents: Regular Fallback VmExit\n";
    for (const FileCounts& file : files) {
        text += fmt::format("fl={}\n", pathOf(file));
        for (const FunctionCounts& function : file.functions) {
            text += fmt::format("fn={}\n", nameOf(function));
            for (const auto& [line, counts] : function.lines)
                if (const uint64_t runs = counts.runs.value_or(0);
                    runs != 0 || counts.fallbacks != 0 || counts.exits != 0)
                    text +=
                        fmt::format("{} {} {} {}\n", line, runs, counts.fallbacks, counts.exits);
        }
    }
    return text;
}

} // namespace kalua::cli
