// The lines of upstream's scripts that Kalua need not satisfy. excuses.txt describes the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace conformance {

struct Excuse {
    std::string script;
    int line = 0;
    std::string kind;
    std::string action;
    std::string reason;
};

/// Those that hold for this build.
/// Throws `std::runtime_error` for an entry that is malformed, or of a kind that is not allowed.
std::vector<Excuse> readExcuses(const std::string& path);

/// The script with its excused lines disarmed. Every line keeps its number.
std::string applyExcuses(const std::vector<Excuse>& excuses, std::string_view script,
                         std::string source);

} // namespace conformance
