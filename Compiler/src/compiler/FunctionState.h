#pragma once

#include "compiler/LoopStack.h"
#include "compiler/Scopes.h"

namespace kalua::vm::compiler {

/// A function whose tree is being walked. Each kind of node is compiled by a function over this.
struct FunctionState {
    FunctionState(ChunkContext& context, int depth)
        : context(context), folder(context.folder), scopes(context, code, registers, depth) {}
    FunctionState(const FunctionState&) = delete;
    FunctionState& operator=(const FunctionState&) = delete;

    ChunkContext& context;
    Folder& folder;
    Assembler code;
    RegisterStack registers{code};
    Scopes scopes;
    LoopStack loops{code};
    /// The counters that have been chosen, by the expression that they are to come before.
    std::unordered_map<const syntax::Expression*, std::vector<syntax::Position>> waitingCounters;
};

} // namespace kalua::vm::compiler
