// What `kalua explain` prints: about one screen, the costliest first.
#include "kalua/Profiler.h"
#include "report/Reports.h"

#include <fmt/format.h>

namespace kalua::cli {

namespace {

constexpr size_t kMaxEntries = 5;
constexpr size_t kMaxCauses = 2;
constexpr size_t kMaxOtherLines = 4;
constexpr size_t kMaxUnpaid = 3;
constexpr double kSmallestShare = 0.01;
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

std::string entry(const Profile::Place& place, const std::string& share,
                  const SourceText& sources) {
    std::string text = fmt::format("\n{:>6}  {} in {}\n", share, position(place.source, place.line),
                                   printable(place.function));
    if (const std::string quote = quoteOf(sources, place.source, place.line); !quote.empty())
        text += fmt::format("{}| {}\n", kIndent, quote);
    for (const Remark& remark :
         std::span(place.remarks).first(std::min(place.remarks.size(), kMaxCauses))) {
        text += wrapped(describe(remark));
        if (!remark.advice.empty())
            text += wrapped("to change: " + printable(remark.advice));
    }
    return text;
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
        if (!remark.advice.empty() && ++entries <= kMaxEntries)
            text += entry({remark.source, remark.line, remark.function, 0, {remark}}, "", sources);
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
    text += timeSplit(profile) + unpaid(profile);

    size_t entries = 0;
    std::vector<Row> others;
    for (const Profile::Place& place : profile.places) {
        if (place.share < kSmallestShare)
            break;
        if (!place.remarks.empty() && ++entries <= kMaxEntries)
            text += entry(place, percent(place.share), sources);
        else if (place.remarks.empty() && others.size() < kMaxOtherLines)
            others.push_back({fmt::format("{:>6}", percent(place.share)),
                              fmt::format("{} in {}", position(place.source, place.line),
                                          printable(place.function)),
                              quoteOf(sources, place.source, place.line)});
    }
    if (entries == 0)
        text += "\nNothing that the JIT remarked on took 1% of the time.\n";
    if (entries > kMaxEntries)
        text += fmt::format("\n... and {} cheaper; --codegen-stats=html shows every remark\n",
                            entries - kMaxEntries);
    if (!others.empty())
        text += "\nTime that is just the program's work:\n" + formatTable(others, 3);
    return text;
}

} // namespace kalua::cli
