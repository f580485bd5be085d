// What `kalua explain` prints: about one screen, the costliest first.
#include "kalua/Profiler.h"
#include "report/Reports.h"

#include <fmt/format.h>

namespace kalua::cli {

namespace {

constexpr size_t kMaxAdvice = 3;
/// Costs are listed until they add up to this share.
constexpr double kEnoughCosts = 0.85;
/// A line with less is only counted.
constexpr double kSmallestPlace = 0.005;
constexpr size_t kPlacesNamed = 3;
constexpr size_t kMaxUnpaid = 3;
/// Some loss is the price of not knowing how long a function will go on.
constexpr double kSmallestUnpaidShare = 0.05;
/// With fewer, one sample would pass for a finding.
constexpr size_t kFewestSamples = 20;
constexpr size_t kLongestQuote = 80;
constexpr size_t kWidth = 100;
constexpr std::string_view kIndent = "        ";

std::string quoteOf(const SourceText& sources, const std::string& source, int line) {
    std::string text = sources.quote(source, line);
    // A character that is cut in two is escaped.
    return text.size() > kLongestQuote ? printable(text.substr(0, kLongestQuote)) + "..." : text;
}

std::string wrapped(std::string_view text) {
    std::string lines;
    for (size_t hanging = 0; !text.empty(); hanging = 2) {
        const size_t room = kWidth - kIndent.size() - hanging;
        size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
        if (end == std::string_view::npos)
            end = std::min(text.find(' '), text.size());
        lines.append(kIndent).append(hanging, ' ').append(text.substr(0, end)).append("\n");
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return lines;
}

std::string timeSplit(const Profile& profile) {
    return formatTable(
        {{"interpreting", "native code", "its slow paths", "libraries", "collecting", "compiling"},
         {percent(profile.interpreter), percent(profile.native), percent(profile.runtime),
          percent(profile.libraries), percent(profile.collector), percent(profile.compiler)}},
        0);
}

std::string entry(const Remark& remark, const std::string& share, const SourceText& sources) {
    std::string text =
        fmt::format("\n{:>6}  {} in {}\n", share, position(remark.source, remark.line),
                    printable(remark.function));
    if (const std::string quote = quoteOf(sources, remark.source, remark.line); !quote.empty())
        text += fmt::format("{}| {}\n", kIndent, quote);
    return text + wrapped(describe(remark)) + wrapped("to change: " + printable(remark.advice));
}

/// The costliest, by the last part of their files' names, and how many more there are.
std::string someOf(std::span<const Profile::Place> places) {
    std::string text;
    size_t named = 0;
    for (const Profile::Place& place : places) {
        if (named == kPlacesNamed || place.share < kSmallestPlace)
            break;
        text +=
            fmt::format("{}{} ({})", named++ == 0 ? "" : ", ",
                        position(std::string_view(place.source).substr(place.source.rfind('/') + 1),
                                 place.line),
                        percent(place.share));
    }
    if (named == 0)
        return countOf(places.size(), "line");
    return named < places.size()
               ? fmt::format("{}, and {}", text, countOf(places.size() - named, "more line"))
               : text;
}

std::string advice(const Profile& profile, const SourceText& sources) {
    if (profile.advice.empty())
        return "\nNo change that Kalua knows of would save 1% of the time.\n";
    std::string text = "\nWhat to change, by the time that it may save:\n";
    for (const Profile::Advice& piece :
         std::span(profile.advice).first(std::min(profile.advice.size(), kMaxAdvice))) {
        text += entry(piece.remark, percent(piece.gain), sources);
        text += wrapped(fmt::format("it now takes {}{}", percent(piece.share),
                                    piece.places.size() > 1 ? ", at " + someOf(piece.places) : ""));
    }
    if (profile.advice.size() > kMaxAdvice)
        text += fmt::format("\n... and {} more, which --codegen-stats=html shows\n",
                            profile.advice.size() - kMaxAdvice);
    return text;
}

std::string costs(const Profile& profile) {
    std::string text;
    double listed = 0;
    for (const Profile::Cost& cost : profile.costs) {
        if (listed >= kEnoughCosts)
            break;
        listed += cost.share;
        text += fmt::format("{:>6}  ", percent(cost.share)) +
                wrapped(cost.what + (cost.why.empty() ? "" : ": " + printable(cost.why)))
                    .substr(kIndent.size());
        if (!cost.places.empty())
            text += wrapped("at " + someOf(cost.places));
    }
    return fmt::format("\nWhere {} of the time went:\n\n{}", percent(listed), text);
}

std::string unpaid(const Profile& profile) {
    double compiling = 0;
    double native = 0;
    std::vector<Row> rows;
    for (const Profile::Unpaid& function : profile.unpaid) {
        compiling += function.compiling;
        native += function.native;
        if (rows.size() < kMaxUnpaid)
            rows.push_back({fmt::format("{:>6}", percent(function.compiling)),
                            fmt::format("{} in {}", position(function.source, function.line),
                                        printable(function.function)),
                            countOf(function.compilations, "compilation")});
    }
    if (compiling < kSmallestUnpaidShare)
        return "";
    return fmt::format("\nCompiling did not pay for {}: it took {} of the time, and the code ran "
                       "for {}.\n",
                       countOf(profile.unpaid.size(), "function"), percent(compiling),
                       percent(native)) +
           formatTable(rows, 3);
}

std::string unranked(const JitReport& report, const SourceText& sources) {
    std::string text = "The run was too short to rank by time; give it more work.\n";
    size_t entries = 0;
    for (const Remark& remark : report.remarks)
        if (!remark.advice.empty() && ++entries <= kMaxAdvice)
            text += entry(remark, "", sources);
    return text;
}

} // namespace

std::string explanation(const Profile& profile, double seconds, const JitReport& report,
                        const SourceText& sources) {
    std::string text = fmt::format("\n{:.3f} s of processor time, in {}; {}, {} without code\n",
                                   seconds, countOf(profile.samples, "sample"),
                                   countOf(report.stats.totalFunctions, "compilation"),
                                   report.stats.skippedFunctions);
    if (profile.samples < kFewestSamples)
        return text + unranked(report, sources);
    return text + timeSplit(profile) + advice(profile, sources) + costs(profile) + unpaid(profile);
}

} // namespace kalua::cli
