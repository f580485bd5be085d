// What debuggers and profilers are told of one installed function. The writers of their formats
// start from this, and know nothing else of the code.
#pragma once

#include "unwind/Frames.h"

#include <string>
#include <string_view>

namespace kalua::backend {

struct Description {
    static constexpr uint32_t kNotInlined = UINT32_MAX;

    struct Place {
        /// An index into `files`.
        uint32_t file = 0;
        /// 0 if unknown.
        uint32_t line = 0;
        /// The inlined call that it lies in, as an index into `calls`.
        uint32_t call = kNotInlined;

        auto operator<=>(const Place&) const = default; // NOLINT(modernize-use-nullptr)
    };
    struct Call {
        std::string name;
        Place site;
    };
    struct Row {
        /// From the function's start. It holds up to the next row.
        uint32_t offset;
        Place place;
    };

    /// For tables of symbols, where nothing else tells functions apart.
    std::string symbol;
    /// For a backtrace, which shows the file beside it.
    std::string name;
    /// These also say where its instructions lie in the piece of code that is installed.
    Frames frames;
    std::vector<std::string> files{};
    std::vector<Call> calls{};
    /// Empty if it has no source.
    std::vector<Row> rows{};

    /// Offsets must not decrease. Rows that would be empty, or say nothing new, are dropped.
    void addRow(uint32_t offset, Place place);
    uint32_t endOfRow(size_t index) const {
        return index + 1 < rows.size() ? rows[index + 1].offset : frames.size;
    }
};

/// A name as the tools get it. They end one at a zero or a newline, and print it as it is.
std::string displayed(std::string_view name);

} // namespace kalua::backend
