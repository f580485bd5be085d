// Tells faults apart, and shrinks and saves a few programs for each.
#pragma once

#include "Tree.h"
#include "Trial.h"

#include <filesystem>
#include <map>

namespace mutation {

struct FindingOptions {
    std::filesystem::path folder = "findings";
    int shrinkSeconds = 20;
    /// How many programs to save for one symptom, which several faults may share.
    size_t examples = 3;
};

class Findings {
public:
    explicit Findings(FindingOptions options) : options_(std::move(options)) {}

    /// Adds the symptom to those that `trial` ignores, once it has enough examples.
    void add(const Node& program, const Verdict& verdict, TrialOptions& trial);
    void summarize() const;
    [[nodiscard]] bool empty() const { return counts_.empty(); }

private:
    struct Count {
        size_t seen = 0;
        size_t saved = 0;
    };

    FindingOptions options_;
    std::map<std::string, Count> counts_;
    std::set<std::string> signatures_;
};

} // namespace mutation
