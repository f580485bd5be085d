#include "SourceText.h"

#include <sstream>

namespace kalua::cli {

JitOptions SourceText::jitOptions() const {
    JitOptions jit = options.jit;
    if (options.wantsListing()) {
        jit.sourceLine = [this](std::string_view chunkName, int line) {
            auto chunk = linesByChunk.find(chunkName);
            bool isKnown =
                chunk != linesByChunk.end() && line >= 1 && size_t(line) <= chunk->second.size();
            return isKnown ? chunk->second[line - 1] : std::string();
        };
    }
    return jit;
}

void SourceText::add(const std::string& chunkName, std::string_view source) {
    if (!options.wantsListing())
        return;

    constexpr const char* kSpace = " \t\r";
    std::vector<std::string> lines;
    std::istringstream stream{std::string(source)};
    for (std::string line; std::getline(stream, line);) {
        line.erase(line.find_last_not_of(kSpace) + 1);
        line.erase(0, line.find_first_not_of(kSpace));
        lines.push_back(std::move(line));
    }

    // Different chunks may share a name, as a REPL's entries do. No text is better than another's.
    auto [known, isNew] = linesByChunk.try_emplace(chunkName, lines);
    if (!isNew && known->second != lines)
        known->second.clear();
}

} // namespace kalua::cli
