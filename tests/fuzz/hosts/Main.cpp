// Random hosts: calls of the C API must do the same in every tier. See docs/testing.md.
#include "Tiers.h"
#include "Trial.h"
#include "support/system/Processes.h"

#include <CLI/CLI.hpp>

#include <chrono>
#include <cstdio>
#include <map>

int main(int argc, char** argv) {
    kalua::test::serveErrand();
    uint32_t first = 1;
    uint32_t count = 100;
    double seconds = 0;
    int shown = 2;
    std::string tier;
    std::vector<std::string> groups = allGroups();
    bool keepsGoing = false;
    bool prints = false;
    CLI::App app("Makes random calls of the C API around hot loops, and compares the tiers.");
    app.allow_windows_style_options(false); // a path may start with a slash
    app.option_defaults()->always_capture_default();
    app.add_option("--seed", first, "The first sequence's seed");
    const CLI::Option* counted = app.add_option("--count", count, "How many sequences");
    app.add_option("--seconds", seconds, "Stop after this long; alone, it lifts the count");
    std::vector<std::string> tiers;
    for (const Tier& known : allTiers())
        tiers.emplace_back(known.flags);
    app.add_option("--tier", tier, "Compare only this tier, as in --tier=--stress=hot")
        ->check(CLI::IsMember(tiers));
    app.add_option("--forms", groups,
                   "The groups of calls to make; a seed's sequence depends on it")
        ->delimiter(',')
        ->check(CLI::IsMember(allGroups()));
    app.add_flag("--keep-going", keepsGoing, "Go on after a finding");
    app.add_option("--show", shown, "How many findings of one symptom to shrink and print");
    app.add_flag("--print", prints, "Print the calls of sequences that pass too");
    CLI11_PARSE(app, argc, argv);
    if (seconds > 0 && counted->empty())
        count = UINT32_MAX;

    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
    std::map<std::string, int> findings;
    uint32_t played = 0;
    while (played < count && (seconds <= 0 || Clock::now() < deadline) &&
           (keepsGoing || findings.empty())) {
        const uint32_t seed = first + played++;
        Sequence sequence = makeSequence(seed, groups);
        Verdict verdict = judge(sequence, tier);
        if (verdict.symptom.empty()) {
            if (prints)
                std::printf("seed %u:\n%s\n\n", seed, verdict.transcript.c_str());
        } else if (++findings[verdict.symptom] > shown) {
            std::printf("seed %u, %s: %s\n\n", seed, verdict.tier.c_str(), verdict.symptom.c_str());
        } else {
            shrink(sequence, verdict);
            std::printf("seed %u, %s: %s\n%s\n%s\n\n", seed, verdict.tier.c_str(),
                        verdict.symptom.c_str(), verdict.transcript.c_str(),
                        verdict.detail.c_str());
        }
    }
    for (const auto& [symptom, times] : findings)
        std::printf("%6d %s\n", times, symptom.c_str());
    std::printf("%u sequences from seed %u, %zu symptoms\n", played, first, findings.size());
    return findings.empty() ? 0 : 1;
}
