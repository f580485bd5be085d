// Writes upstream's bytecode from text, so that its reader is tested with no compiler of
// upstream's. cases.txt shows the syntax. This shares no table with the reader.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace upstream_test {

struct Case {
    std::string name;
    /// What its results print as, or part of its error.
    std::string expected;
    std::string text;
};

std::vector<Case> readCases();

struct Layout {
    int version = 14;
    int typesVersion = 3;
    bool hasLines = true;
};

std::string assemble(const std::string& text, Layout layout = {});

/// Those that no call of `assemble` has used.
std::set<std::string> unusedOpcodes();

} // namespace upstream_test
