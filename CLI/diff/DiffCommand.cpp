// `kalua diff`: what changed between two reports, and whether that is within the limits.
//
// A function that has code in only one of the reports, and was skipped in the other, is left out of
// both totals. Otherwise a failure to compile would read as a gain.
#include "Commands.h"
#include "Files.h"
#include "Numbers.h"
#include "diff/Baseline.h"
#include "report/Text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <span>

namespace kalua::cli {

namespace {

constexpr size_t kMaxRows = 20;

struct Limit {
    std::string text;
    std::string field{};
    bool isForEach = false;
    double direction = 1;
    double amount = 0;
    bool isPercent = false;

    bool isBrokenBy(int64_t before, int64_t after) const {
        const double change = direction * double(after - before);
        return isPercent ? 100 * change > amount * double(before) : change > amount;
    }
};

Limit parseLimit(const std::string& text) {
    Limit limit{text};
    const size_t equals = text.find('=');
    std::string_view bound =
        equals != std::string::npos ? std::string_view(text).substr(equals + 1) : "";
    limit.field = text.substr(0, equals);
    limit.isForEach = limit.field.starts_with("each.");
    limit.field.erase(0, limit.isForEach ? limit.field.find('.') + 1 : 0);
    limit.direction = bound.starts_with('-') ? -1 : 1;
    bound.remove_prefix(bound.starts_with('-') || bound.starts_with('+') ? 1 : 0);
    limit.isPercent = bound.ends_with('%');
    bound.remove_suffix(limit.isPercent ? 1 : 0);
    limit.amount = parseNumber<double>(std::string(bound)).value_or(-1);
    if (!std::isfinite(limit.amount) || limit.amount < 0)
        throw std::invalid_argument(fmt::format(
            "--fail-on: '{}' is not like asmSize=+5% or spillsToSlot=+0", printable(text)));
    return limit;
}

int64_t valueOf(const Figures& figures, const std::string& name) {
    const auto found = figures.find(name);
    return found != figures.end() ? found->second : 0;
}

std::string changeText(int64_t before, int64_t after) {
    if (before == after)
        return "";
    const double ratio = double(after - before) / double(before);
    return fmt::format("{:+}{}", after - before,
                       before != 0 ? fmt::format(" ({:+.1f}%)", 100 * ratio) : "");
}

/// One function, or the totals.
struct Pair {
    std::string id{};
    Figures before{};
    Figures after{};

    int64_t change(const std::string& name) const {
        return valueOf(after, name) - valueOf(before, name);
    }
    std::set<std::string> names() const {
        std::set<std::string> all;
        for (const Figures* side : {&before, &after})
            for (const auto& [name, value] : *side)
                all.insert(name);
        return all;
    }
};

void accumulate(Figures& total, const Figures& figures) {
    for (const auto& [name, value] : figures)
        total[name] = name.starts_with("max") ? std::max(total[name], value) : total[name] + value;
}

struct Comparison {
    Comparison(const Baseline& old, const Baseline& now) : totals{"", old.counts, now.counts} {
        // So that limits on them are valid even if nothing was compiled.
        FunctionStats::forEachField([&]<typename Field>(std::string name, Field FunctionStats::*) {
            if (std::is_integral_v<Field> && isFigure(name))
                functionFields.insert(std::move(name));
        });
        for (const auto& [id, before] : old.functions) {
            const auto after = now.functions.find(id);
            if (after == now.functions.end())
                add({id, before.figures, {}});
            else if (before.skipped.empty() && !after->second.skipped.empty())
                stopped.push_back(fmt::format("{}: {}", id, after->second.skipped));
            else if (!before.skipped.empty() && after->second.skipped.empty())
                started.push_back(id);
            else
                add({id, before.figures, after->second.figures});
        }
        for (const auto& [id, after] : now.functions)
            if (!old.functions.contains(id))
                add({id, {}, after.figures});
    }

    void add(Pair pair) {
        accumulate(totals.before, pair.before);
        accumulate(totals.after, pair.after);
        functionFields.merge(pair.names());
        removed += pair.after.empty() ? 1 : 0;
        added += pair.before.empty() ? 1 : 0;
        functions.push_back(std::move(pair));
    }

    Pair totals;
    std::vector<Pair> functions;
    std::set<std::string> functionFields;
    std::vector<std::string> stopped;
    std::vector<std::string> started;
    size_t added = 0;
    size_t removed = 0;
};

void checkField(const Limit& limit, const Comparison& comparison) {
    std::set<std::string> known = comparison.functionFields;
    if (!limit.isForEach)
        known.merge(comparison.totals.names());
    if (!known.contains(limit.field))
        throw std::invalid_argument(
            printable(fmt::format("--fail-on: there is no figure '{}'; there are {}", limit.field,
                                  fmt::join(known, ", "))));
}

std::string totalsTable(const Pair& totals) {
    std::vector<Row> rows = {{"total", "old", "new", "change"}};
    for (const std::string& name : totals.names()) {
        const int64_t before = valueOf(totals.before, name);
        const int64_t after = valueOf(totals.after, name);
        if (before != after || name == "asmSize")
            rows.push_back({printable(name), fmt::to_string(before), fmt::to_string(after),
                            changeText(before, after)});
    }
    return "\n" + formatTable(rows, 1);
}

std::string functionTable(std::vector<Pair> changed, const std::string& key) {
    if (changed.empty())
        return "";
    std::ranges::stable_sort(changed, std::greater(),
                             [&](const Pair& pair) { return std::abs(pair.change(key)); });
    std::vector<Row> rows = {{"function", "old " + key, "new", "change", "spills", "blocks"}};
    for (const Pair& pair : std::span(changed).first(std::min(changed.size(), kMaxRows))) {
        const auto side = [&](const Figures& figures) {
            return figures.empty() ? "-" : fmt::to_string(valueOf(figures, key));
        };
        const auto delta = [](int64_t change) {
            return change != 0 ? fmt::format("{:+}", change) : "";
        };
        rows.push_back({printable(pair.id), side(pair.before), side(pair.after),
                        pair.after.empty() ? "removed"
                        : pair.before.empty()
                            ? "added"
                            : changeText(valueOf(pair.before, key), valueOf(pair.after, key)),
                        delta(pair.change("spillsToSlot") + pair.change("spillsToRestore")),
                        delta(pair.change("blocksPostOpt"))});
    }
    return "\n" + formatTable(rows, 1) +
           (changed.size() > kMaxRows
                ? fmt::format("... and {} with smaller changes\n", changed.size() - kMaxRows)
                : "");
}

void print(const Comparison& comparison, const std::string& targets, const std::string& key) {
    std::vector<Pair> changed;
    std::ranges::copy_if(comparison.functions, std::back_inserter(changed),
                         [](const Pair& pair) { return pair.before != pair.after; });
    const size_t unmatched = comparison.added + comparison.removed;
    const size_t switched = comparison.stopped.size() + comparison.started.size();
    const size_t matched = comparison.functions.size() - unmatched + switched;
    fmt::print("{}: {} in both reports, of which {} changed; {} added, {} removed\n",
               printable(targets), countOf(matched, "function"),
               changed.size() - unmatched + switched, comparison.added, comparison.removed);
    if (matched == 0 && comparison.added != 0 && comparison.removed != 0)
        fmt::print("An id starts with its file's path, so compile both by the same paths.\n");
    for (const std::string& line : comparison.stopped)
        fmt::print("stopped compiling: {}\n", printable(line));
    for (const std::string& id : comparison.started)
        fmt::print("started compiling: {}\n", printable(id));
    fmt::print("{}{}", totalsTable(comparison.totals), functionTable(std::move(changed), key));
}

/// Says which limits are broken, and tells whether none is.
bool keepsLimits(const Comparison& comparison, const std::vector<Limit>& limits) {
    std::vector<std::string> failures;
    const auto check = [&](const Limit& limit, const Pair& pair) {
        const int64_t before = valueOf(pair.before, limit.field);
        const int64_t after = valueOf(pair.after, limit.field);
        if (limit.isBrokenBy(before, after))
            failures.push_back(fmt::format("{}{}{} went from {} to {}, past {}", limit.field,
                                           limit.isForEach ? " of " : "", pair.id, before, after,
                                           limit.text));
    };
    if (!limits.empty() && !comparison.stopped.empty())
        failures.push_back(countOf(comparison.stopped.size(), "function") + " stopped compiling");
    for (const Limit& limit : limits) {
        if (!limit.isForEach)
            check(limit, comparison.totals);
        for (const Pair& pair : comparison.functions)
            if (limit.isForEach && !pair.before.empty() && !pair.after.empty())
                check(limit, pair);
    }
    for (const std::string& failure : failures)
        printError("kalua: " + printable(failure));
    return failures.empty();
}

} // namespace

ExitStatus diffCommand(const Options& options) try {
    std::vector<Limit> limits;
    std::ranges::transform(options.limits, std::back_inserter(limits), parseLimit);
    const Baseline old = readBaseline(options.files[0]);
    const Baseline now = readBaseline(options.files[1]);
    const Comparison comparison(old, now);
    for (const Limit& limit : limits)
        checkField(limit, comparison);

    const bool sortsByLimit =
        !limits.empty() && comparison.functionFields.contains(limits[0].field);
    print(comparison, old.target == now.target ? old.target : old.target + " against " + now.target,
          sortsByLimit ? limits[0].field : "asmSize");
    return keepsLimits(comparison, limits) ? ExitStatus::Success : ExitStatus::Failure;
} catch (const std::invalid_argument& error) {
    printFailure(error);
    return ExitStatus::WrongCall;
}

} // namespace kalua::cli
