#include "SourceText.h"

#include "report/Text.h"

#include <algorithm>
#include <sstream>

namespace kalua::cli {

namespace {

constexpr const char* kSpace = " \t\r";

std::string_view sourceOf(std::string_view chunkName) {
    return chunkName.substr(chunkName.starts_with('@') || chunkName.starts_with('=') ? 1 : 0);
}

} // namespace

JitOptions SourceText::jitOptions() const {
    JitOptions jit = options_.jit;
    if (options_.wantsListing())
        jit.sourceLine = [this](std::string_view chunkName, int line) {
            return quote(sourceOf(chunkName), line);
        };
    return jit;
}

void SourceText::add(const Chunk& chunk) {
    if (chunk.isBytecode)
        return;
    if (!options_.wantsListing() && options_.reportFormat != ReportFormat::Html &&
        options_.command != Command::Explain)
        return;

    std::vector<std::string> lines;
    std::istringstream stream(chunk.content);
    for (std::string line; std::getline(stream, line);) {
        line.erase(line.find_last_not_of(kSpace) + 1);
        lines.push_back(std::move(line));
    }

    // Different chunks may share a name, as a REPL's entries do. No text is better than another's.
    auto [known, isNew] = linesBySource_.try_emplace(std::string(sourceOf(chunk.name)), lines);
    if (!isNew && known->second != lines)
        known->second.clear();
}

std::span<const std::string> SourceText::linesOf(std::string_view source) const {
    auto known = linesBySource_.find(source);
    return known != linesBySource_.end() ? known->second : std::span<const std::string>();
}

std::string SourceText::quote(std::string_view source, int line) const {
    std::span<const std::string> lines = linesOf(source);
    if (line < 1 || size_t(line) > lines.size())
        return "";
    std::string text = lines[line - 1];
    text.erase(0, text.find_first_not_of(kSpace));
    std::ranges::replace(text, '\t', ' ');
    return printable(text);
}

} // namespace kalua::cli
