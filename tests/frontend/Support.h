#pragma once

#include "bytecode/Listing.h"
#include "bytecode/Verifier.h"
#include "compiler/Compiler.h"

#include <catch2/catch.hpp>

namespace kalua::vm::test {

/// "LINE:COLUMN: message", or "ok".
inline std::string outcomeOf(std::string_view source, const CompileOptions& options = {}) {
    const CompileResult result = compile(source, options);
    const auto* error = std::get_if<CompileError>(&result);
    return error ? std::to_string(error->line) + ":" + std::to_string(error->column) + ": " +
                       error->message
                 : "ok";
}

inline bytecode::Module compiled(std::string_view source, const CompileOptions& options = {}) {
    CompileResult result = compile(source, options);
    if (const auto* error = std::get_if<CompileError>(&result))
        FAIL(error->line << ": " << error->message);
    const std::string fault = findBrokenInvariant(std::get<bytecode::Module>(result));
    INFO(fault);
    REQUIRE(fault.empty());
    return std::get<bytecode::Module>(std::move(result));
}

/// The instructions on one line, separated by "; ".
inline std::string codeOf(const bytecode::Function& function) {
    std::string text;
    for (size_t at = 0; at < function.code.size(); ++at)
        text.append(at == 0 ? "" : "; ").append(bytecode::instructionText(function, at));
    return text;
}

inline std::string repeated(std::string_view text, int count) {
    std::string result;
    for (int i = 0; i < count; ++i)
        result += text;
    return result;
}

} // namespace kalua::vm::test
