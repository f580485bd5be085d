// Where one function finds each variable: in a register, in a cell, or among its upvalues.
#pragma once

#include "compiler/ChunkContext.h"
#include "compiler/RegisterStack.h"

namespace kalua::vm::compiler {

inline bool isCell(const syntax::Variable& variable) {
    return variable.isAssigned && variable.isCaptured;
}

/// What was in use when a scope opened.
struct Scope {
    size_t openLocals;
    int localsEnd;
};

class Scopes {
public:
    Scopes(ChunkContext& context, Assembler& code, RegisterStack& registers, int depth)
        : context_(context), code_(code), registers_(registers), depth_(depth) {}

    /// How many functions lie around this one.
    [[nodiscard]] int depth() const { return depth_; }
    [[nodiscard]] std::span<const syntax::Variable* const> upvalues() const { return upvalues_; }

    [[nodiscard]] Scope open() const { return {openLocals_.size(), registers_.localsEnd()}; }
    void close(Scope scope);
    /// Brings into scope a variable whose value is in `reg`.
    void declare(const syntax::Variable& variable, int reg);
    /// Whether a local in scope, other than the first `count`, is in a cell.
    [[nodiscard]] bool hasCellsAfter(size_t count) const;
    /// Adds the variable to the upvalues if it is not among them.
    int upvalueOf(const syntax::Variable& variable);

    /// The variable, if the expression is one that has a register in this function.
    [[nodiscard]] const syntax::Variable* ownVariable(const syntax::Expression& expression) const;
    /// The register that already holds the expression's value, or kNone.
    [[nodiscard]] int registerOf(const syntax::Expression& expression) const;
    /// Whether the expression mentions the local in `reg`, which is assigned somewhere. No function
    /// in the expression can, or the local would be in a cell.
    [[nodiscard]] bool reads(const syntax::Expression& expression, int reg) const;
    [[nodiscard]] bool anyReads(syntax::Expressions expressions, int reg) const;

private:
    ChunkContext& context_;
    Assembler& code_;
    RegisterStack& registers_;
    int depth_;
    std::vector<size_t> openLocals_; ///< indices into the function's locals
    std::vector<const syntax::Variable*> upvalues_;
};

} // namespace kalua::vm::compiler
