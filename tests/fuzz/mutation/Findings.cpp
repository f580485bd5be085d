#include "Findings.h"

#include "Shrinker.h"

#include <cctype>
#include <cstdio>
#include <fstream>

namespace mutation {

namespace {

constexpr size_t kSignatureLength = 60;

/// The same for failures that differ only in their numbers, such as those of lines.
std::string signatureOf(const Verdict& verdict) {
    std::string detail = verdict.detail;
    std::erase_if(detail, [](unsigned char c) { return std::isalpha(c) == 0; });
    return verdict.symptom + detail.substr(0, kSignatureLength);
}

} // namespace

void Findings::add(const Node& program, const Verdict& verdict, TrialOptions& trial) {
    Count& count = counts_[verdict.symptom];
    ++count.seen;
    // Any wrong result looks like this, so it stands for more faults than the others.
    const size_t wanted = options_.examples * (verdict.symptom == "the output differs" ? 4 : 1);
    if (count.saved >= wanted ||
        (!verdict.detail.empty() && !signatures_.insert(signatureOf(verdict)).second))
        return;

    TrialOptions alone{
        .tier = verdict.tier, .areMutants = true, .isHasty = true, .ignored = trial.ignored};
    std::string detail = verdict.detail;
    const auto stillFails = [&](const std::string& source) {
        const Verdict again = judge(source, alone);
        if (again.symptom == verdict.symptom)
            detail = again.detail;
        return again.symptom == verdict.symptom;
    };
    std::string source = print(
        shrink(program, stillFails, Clock::now() + std::chrono::seconds(options_.shrinkSeconds)));
    alone.isHasty = false;
    if (!stillFails(source)) {
        // What hung has become merely slow, which still tells where to look.
        source =
            print(program) + "--[==[ Shrunk, it fails only a hastier trial:\n" + source + "]==]\n";
    }

    std::filesystem::create_directories(options_.folder);
    const std::filesystem::path path =
        options_.folder /
        (std::to_string(std::hash<std::string>()(source) % 100'000'000) + ".luau");
    // At the end, so that the lines keep the numbers that the detail gives.
    const std::string report =
        source + "--[==[ " + verdict.tier + ": " + verdict.symptom + "\n" + detail + "\n]==]\n";
    if (!(std::ofstream(path) << report))
        throw std::runtime_error("cannot write " + path.string());
    std::printf("-- %s\n%s", path.c_str(), report.c_str());
    if (++count.saved == wanted)
        trial.ignored.insert(verdict.symptom);
}

void Findings::summarize() const {
    for (const auto& [symptom, count] : counts_)
        std::printf("%6zu failed: %s\n", count.seen, symptom.c_str());
}

} // namespace mutation
