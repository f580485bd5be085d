#pragma once

#include "Chunk.h"
#include "Options.h"

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::cli {

/// The text of the chunks loaded so far, which listings and reports quote.
class SourceText {
public:
    explicit SourceText(const Options& options) : options_(options) {}

    /// The options for the JIT, quoting from this object, which must outlive them.
    JitOptions jitOptions() const;

    /// Does nothing unless the options ask for something that quotes it. Bytecode has no text.
    void add(const Chunk& chunk);
    void takeFrom(SourceText& other) { linesBySource_.merge(other.linesBySource_); }

    /// By the `source` of a report's rows. Empty if it is not known.
    std::span<const std::string> linesOf(std::string_view source) const;
    /// Without its indentation, and safe to print.
    std::string quote(std::string_view source, int line) const;

private:
    const Options& options_;
    std::map<std::string, std::vector<std::string>, std::less<>> linesBySource_;
};

} // namespace kalua::cli
