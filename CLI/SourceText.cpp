#include "SourceText.h"

#include "report/Text.h"

#include <algorithm>
#include <sstream>

namespace kalua::cli {

namespace {

constexpr const char* kSpace = " \t\r";

/// A program may load strings without end.
constexpr size_t kMostBytesOfStrings = 16 << 20;
/// About what the maps and the allocator add to each chunk.
constexpr size_t kBytesPerChunk = 256;

std::vector<std::string> splitLines(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        line.erase(line.find_last_not_of(kSpace) + 1);
        lines.push_back(std::move(line));
    }
    return lines;
}

std::string quoteFrom(std::span<const std::string> lines, int line) {
    if (line < 1 || size_t(line) > lines.size())
        return "";
    std::string text = lines[line - 1];
    text.erase(0, text.find_first_not_of(kSpace));
    std::ranges::replace(text, '\t', ' ');
    return printable(text);
}

} // namespace

JitOptions SourceText::jitOptions() const {
    JitOptions jit = options_.jit;
    if (options_.wantsListing())
        jit.sourceLine = [this](std::string_view chunkName, int line) {
            return quoteFrom(linesIn(byChunkName_, chunkName), line);
        };
    return jit;
}

void SourceText::add(lua_State* L, const Chunk& chunk) {
    if (chunk.isBytecode)
        return;
    if (!options_.wantsListing() && options_.reportFormat != ReportFormat::Html &&
        options_.command != Command::Explain)
        return;

    const auto lines = std::make_shared<const Lines>(splitLines(chunk.content));
    const bool hasRoom = chunk.isFile || bytesOfStrings_ < kMostBytesOfStrings;
    bool isKept = false;
    const auto addTo = [&](Texts& texts, std::string_view name) {
        const auto known = texts.find(name);
        if (known == texts.end()) {
            if (hasRoom)
                isKept = texts.emplace(name, lines).second;
        } else if (known->second && *known->second != *lines) {
            // Chunks may share a name, as a REPL's entries do. No text is better than another's.
            known->second = nullptr;
        }
    };
    lua_Debug function{};
    lua_getinfo(L, -1, "s", &function);
    addTo(bySource_, function.short_src);
    if (options_.wantsListing())
        addTo(byChunkName_, chunk.name);
    if (isKept && !chunk.isFile)
        bytesOfStrings_ += kBytesPerChunk + chunk.name.size() + chunk.content.size() +
                           lines->capacity() * sizeof(std::string);
}

void SourceText::takeFrom(SourceText& other) {
    byChunkName_.merge(other.byChunkName_);
    bySource_.merge(other.bySource_);
}

std::span<const std::string> SourceText::linesIn(const Texts& texts, std::string_view name) {
    const auto known = texts.find(name);
    if (known == texts.end() || !known->second)
        return {};
    return *known->second;
}

std::span<const std::string> SourceText::linesOf(std::string_view source) const {
    return linesIn(bySource_, source);
}

std::string SourceText::quote(std::string_view source, int line) const {
    return quoteFrom(linesOf(source), line);
}

} // namespace kalua::cli
