#pragma once

#include "Chunk.h"
#include "Options.h"

#include <map>
#include <memory>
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

    /// The chunk's function is on top of `L`. Does nothing unless the options ask for something
    /// that quotes it. Bytecode has no text, and what is not a file is kept only up to a limit.
    void add(lua_State* L, const Chunk& chunk);
    void takeFrom(SourceText& other);

    /// By the `source` of a report's rows. Empty if it is not known.
    std::span<const std::string> linesOf(std::string_view source) const;
    /// Without its indentation, and safe to print.
    std::string quote(std::string_view source, int line) const;

private:
    using Lines = std::vector<std::string>;
    /// A name that different texts share has null.
    using Texts = std::map<std::string, std::shared_ptr<const Lines>, std::less<>>;

    static std::span<const std::string> linesIn(const Texts& texts, std::string_view name);

    const Options& options_;
    /// Listings ask by the whole name. Records have its short form, which more chunks share.
    Texts byChunkName_;
    Texts bySource_;
    size_t bytesOfStrings_ = 0;
};

} // namespace kalua::cli
