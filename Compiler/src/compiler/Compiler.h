// Luau source to bytecode.
#pragma once

#include "bytecode/Module.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kalua::vm {

struct CompileOptions {
    int optimizationLevel = 1; ///< 0 turns off folding, imports and builtins
    int debugLevel = 1;
    int coverageLevel = 0; ///< 1 counts statements, 2 expressions too

    /// Globals that the host may change between runs, which are therefore never imports.
    std::vector<std::string> mutableGlobals{};
    /// Builtins, as "name" or "library.name", that are called like any other function.
    std::vector<std::string> disabledBuiltins{};
    /// The host's own names for `vector.create` (as "name" or "library.name") and for `vector`.
    std::string vectorConstructor{};
    std::string vectorType{};
    /// The value of `library.member`, if the host promises one.
    std::function<std::optional<bytecode::Constant>(std::string_view, std::string_view)>
        memberConstant{};
};

struct CompileError {
    int line = 0;   ///< from 1
    int column = 0; ///< from 1, in bytes
    std::string message;
    bool isOfSyntax = true;
};

using CompileResult = std::variant<bytecode::Module, CompileError>;

CompileResult compile(std::string_view source, const CompileOptions& options = {});

} // namespace kalua::vm
