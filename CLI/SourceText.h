#pragma once

#include "Options.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::cli {

/// The text of the chunks loaded so far, which listings quote.
class SourceText {
public:
    explicit SourceText(const Options& options) : options(options) {}

    /// The options for the JIT, quoting from this object, which must outlive them.
    JitOptions jitOptions() const;

    /// Does nothing unless a listing was asked for.
    void add(const std::string& chunkName, std::string_view source);

private:
    const Options& options;
    std::map<std::string, std::vector<std::string>, std::less<>> linesByChunk;
};

} // namespace kalua::cli
