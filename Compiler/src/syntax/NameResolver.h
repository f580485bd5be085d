// Knows the variables, loop and function around the parser, and so what a name means. It records
// in each variable how it is used.
#pragma once

#include "syntax/TreeBuilder.h"

#include <utility>

namespace kalua::vm::syntax {

class NameResolver {
public:
    struct Loop {
        int32_t firstContinueLine = 0;
        size_t firstSkippedVariable = SIZE_MAX;
    };

    struct FunctionContext {
        int depth = 0;
        bool isVararg = true;
        Loop* loop = nullptr;
    };

    NameResolver(Chunk& chunk, TreeBuilder& tree)
        : chunk_(chunk), tree_(tree), exportTable_(tree.makeVariable("(exports)", {})) {}

    // Each `open` or `enter` gives what its partner needs to undo it.
    [[nodiscard]] size_t openScope() const { return scope_.size(); }
    void closeScope(size_t outerSize);
    [[nodiscard]] Loop* enterLoop(Loop& loop) { return std::exchange(function_.loop, &loop); }
    void leaveLoop(Loop* outer) { function_.loop = outer; }
    [[nodiscard]] FunctionContext enterFunction(bool isVararg) {
        return std::exchange(function_, {function_.depth + 1, isVararg});
    }
    void leaveFunction(FunctionContext outer) { function_ = outer; }
    /// The next function is a type function, which may not use the variables around it.
    [[nodiscard]] int enterTypeFunction() {
        return std::exchange(typeFunctionDepth_, function_.depth + 1);
    }
    void leaveTypeFunction(int outer) { typeFunctionDepth_ = outer; }

    [[nodiscard]] bool isInLoop() const { return function_.loop != nullptr; }
    [[nodiscard]] bool isInMain() const { return function_.depth == 0; }
    [[nodiscard]] bool isInVarargFunction() const { return function_.isVararg; }

    void declare(Variable* variable);
    const Expression* resolve(std::string_view name, Position position);
    const Expression* use(Variable* variable, Position position);
    void noteAssignment(const Expression* target);
    void noteContinue(int32_t line);
    /// Bars from a `repeat` loop's condition the variables that a `continue` jumps over.
    void markSkipped(size_t outerSize, const Loop& loop);

    /// The hidden table that a module with exports returns.
    [[nodiscard]] Variable* exportTable() const { return exportTable_; }
    const Expression* exportedField(std::string_view name, Position position);

private:
    Chunk& chunk_;
    TreeBuilder& tree_;
    Variable* exportTable_;
    FunctionContext function_;
    int typeFunctionDepth_ = 0; ///< of the enclosing type function, if there is one
    std::vector<Variable*> scope_;
    std::unordered_map<std::string_view, Variable*> visible_;
};

} // namespace kalua::vm::syntax
