// Reads the text that Printer.h describes. It is more lenient than the printer: values, blocks and
// states may have any names, and `from` may be left out, which puts a block's predecessors in the
// order that the text jumps to it.
#pragma once

#include "ir/Function.h"

#include <memory>
#include <stdexcept>

namespace kalua::backend {

/// A text may open with this line. One without it is read as version 1.
inline constexpr std::string_view kVersionLine = "kir 1\n";

/// Its message begins with `LINE:COLUMN: `.
class ParseError : public std::runtime_error {
    using runtime_error::runtime_error;
};

/// Gives a function that has passed the verifier, whose faults are ParseErrors too.
std::unique_ptr<Function> parse(std::string_view text);
/// The same for one function or more, which share their `module`.
std::vector<std::unique_ptr<Function>> parseModule(std::string_view text);

/// The bits of a scalar written as in a constant, without its `TYPE:`.
std::optional<uint64_t> parseLiteral(Type type, std::string_view text);

} // namespace kalua::backend
