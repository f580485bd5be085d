// `profile.out`, in the layout that upstream's `perfgraph.py` and `perfstat.py` read: a line for
// each stack, with its microseconds and then its frames, the innermost first, as
// `source,name,line`.
#include "kalua/Profiler.h"
#include "report/Reports.h"

#include <fmt/core.h>

#include <cmath>

namespace kalua::cli {

namespace {

/// The layout has no quoting, so its separators are escaped like control characters.
std::string fieldOf(std::string_view text) {
    std::string field;
    for (const char c : printable(text))
        field += c == ',' || c == ';' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
    return field;
}

std::string frameOf(const Profile::Function& function) {
    const bool isNamed = function.name != "(anonymous)" && function.name != "(main chunk)";
    return fmt::format("{},{},{}", fieldOf(function.source), isNamed ? fieldOf(function.name) : "",
                       function.line > 0 ? std::to_string(function.line) : "");
}

} // namespace

std::string foldedStacks(const Profile& profile, double seconds) {
    std::vector<std::string> frames;
    frames.reserve(profile.functions.size());
    for (const Profile::Function& function : profile.functions)
        frames.push_back(frameOf(function));

    std::map<std::string, size_t> samples;
    for (const Profile::Stack& stack : profile.stacks) {
        std::string text;
        if (stack.activity == Profile::Activity::Collector)
            text = "GC,GC,";
        else if (stack.activity == Profile::Activity::Compiler)
            text = "JIT,compiling,";
        for (const Profile::Frame& frame : stack.frames)
            text.append(text.empty() ? "" : ";").append(frames[frame.function]);
        samples[text.empty() ? ",(unknown)," : text] += stack.samples;
    }
    std::string lines;
    for (const auto& [stack, count] : samples)
        lines += fmt::format("{} {}\n",
                             std::llround(1e6 * seconds * double(count) / double(profile.samples)),
                             stack);
    return lines;
}

} // namespace kalua::cli
