// Runs one script of WebAssembly's test suite, in the JSON that `wast2json` makes of it.
#pragma once

#include "kalua/Backend.h"

#include <filesystem>

namespace wasm::suite {

struct Tally {
    struct Row {
        unsigned passed = 0;
        unsigned failed = 0;
        unsigned skipped = 0;
    };
    /// By the type of the command.
    std::map<std::string, Row> commands;
    std::map<std::string, unsigned> reasonsToSkip;
};

/// Prints each failure after `label`.
void runScript(const std::filesystem::path& json, const kalua::ir::Options& options,
               const std::string& label, Tally& tally);

} // namespace wasm::suite
