#include "Trial.h"

#include "Stage.h"
#include "support/system/Processes.h"

#include <ctime>
#include <memory>

namespace {

using namespace kalua::test;

constexpr std::chrono::seconds kInterpreterTime{30};
constexpr time_t kMaxSlowdown = 200;

void play(const Sequence& sequence, const Tier& tier, Report& report) {
    std::snprintf(report.tier, sizeof report.tier, "%s", tier.flags);
    report.size = 0;
    try {
        Stage(tier, report).play(sequence);
    } catch (const std::exception& error) {
        report.fail("an error reaches the host unprotected", error.what());
    }
}

std::string_view lineAround(std::string_view text, size_t position) {
    const size_t start = position == 0 ? 0 : text.rfind('\n', position - 1) + 1;
    return text.substr(start, text.find('\n', position) - start);
}

/// The first words of the last call before `position`, which tell one difference from another.
std::string_view lastCallBefore(std::string_view text, size_t position) {
    constexpr std::string_view kIndent = "\n    ";
    const size_t line = text.rfind(kIndent, position - 1);
    if (line == std::string_view::npos)
        return "no call";
    const std::string_view call = text.substr(line + kIndent.size());
    return call.substr(0, call.find_first_of("(`,-0123456789\n"));
}

void compare(std::string_view expected, Report& report) {
    const std::string_view actual = report.written();
    if (actual == expected)
        return;
    const size_t at =
        std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first -
        actual.begin();
    report.size = std::min(actual.find('\n', at), actual.size());
    report.fail(join("it differs from the interpreter after ", lastCallBefore(actual, at)),
                join("the interpreter's last line is\n", lineAround(expected, at)));
}

void playTiers(Report& report, const Words& words) {
    const Sequence sequence = unpack(words[0]);
    const std::string& onlyTier = words[1];
    allowProcessorTime(kInterpreterTime);
    const std::clock_t start = std::clock();
    play(sequence, allTiers().front(), report);
    const std::string expected(report.written());
    // In proportion to the interpreter's time, so that an emulator gets more.
    const time_t seconds = 2 + kMaxSlowdown * (std::clock() - start) / CLOCKS_PER_SEC;
    for (const Tier& tier : allTiers().subspan(1)) {
        if (!onlyTier.empty() && onlyTier != tier.flags)
            continue;
        allowProcessorTime(std::chrono::seconds(seconds));
        play(sequence, tier, report);
        compare(expected, report);
    }
}

} // namespace

Verdict judge(const Sequence& sequence, const std::string& onlyTier) {
    const auto report = std::make_unique<Report>();
    const Ending ending = runApart(playTiers, *report, {pack(sequence), onlyTier});
    Verdict verdict{report->symptom, report->detail, report->tier, std::string(report->written())};
    if (!ending.cause.empty())
        verdict.symptom = ending.isLate ? "it hangs" : ending.cause;
    else if (ending.status != 0)
        verdict.symptom = join("it exits with status ", ending.status);
    return verdict;
}

void shrink(Sequence& sequence, Verdict& verdict) {
    // A difference is named after the last call, which may be one of those that can go.
    const auto kindOf = [](const Verdict& of) {
        return of.symptom.substr(0, of.symptom.find(" after "));
    };
    const auto tryWithout = [&](const auto& remove) {
        Sequence smaller = sequence;
        remove(smaller);
        Verdict next = judge(smaller, verdict.tier);
        if (kindOf(next) != kindOf(verdict))
            return false;
        sequence = std::move(smaller);
        verdict = std::move(next);
        return true;
    };
    for (size_t scene = sequence.scenes.size(); scene-- > 0;) {
        if (tryWithout([&](Sequence& from) { from.scenes.erase(from.scenes.begin() + scene); }))
            continue;
        for (size_t step = sequence.scenes[scene].steps.size(); step-- > 0;)
            tryWithout([&](Sequence& from) {
                std::vector<Step>& steps = from.scenes[scene].steps;
                steps.erase(steps.begin() + step);
            });
    }
}
