// What each line of a run did, and the two formats in which other tools read that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kalua::cli {

struct LineCounts {
    /// None if the line has no counter.
    std::optional<uint64_t> runs;
    uint64_t fallbacks = 0;
    uint64_t exits = 0;
};

struct FunctionCounts {
    std::string name;
    int line = 0;
    std::map<int, LineCounts> lines{};
};

struct FileCounts {
    std::string path;
    std::vector<FunctionCounts> functions{};
};

/// For `genhtml`.
std::string lcovOf(std::span<const FileCounts> files);
/// For KCachegrind and `callgrind_annotate`.
std::string callgrindOf(std::span<const FileCounts> files);

} // namespace kalua::cli
