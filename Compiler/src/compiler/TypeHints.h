// Guesses at the types of values, from annotations, literals and builtins, carried through fields,
// calls and arithmetic. The JIT picks its fast paths by them and checks them all, so a wrong guess
// costs time and nothing else. That is why aliases may go by name alone, and why the search simply
// gives up when it gets deep or meets a cycle.
#pragma once

#include "compiler/Folding.h"

namespace kalua::vm::compiler {

class TypeHints {
public:
    TypeHints(syntax::Chunk& chunk, const CompileOptions& options, Folder& folder);

    TypeHint of(const syntax::Expression& expression) { return hintOf(typeOf(expression)); }
    TypeHint of(const syntax::Variable& variable) { return hintOf(typeOf(variable)); }

    /// Gives the loop's variables the key and element types of the table that it goes through.
    void noteLoop(const syntax::GenericFor& loop);
    void noteLoop(const syntax::NumericFor& loop);

private:
    using Type = syntax::Type;

    const Type* typeOf(const syntax::Expression& expression);
    const Type* typeOf(const syntax::Variable& variable);
    const Type* infer(const syntax::Expression& expression);
    const Type* inferIndex(const syntax::Index& index);
    const Type* inferCall(const syntax::Call& call);
    const Type* inferTable(const syntax::Table& table);
    const Type* inferBinary(const syntax::Binary& binary);
    const Type* fieldOf(const Type* object, std::string_view name);
    const Type* resolve(const Type* type, bool throughOptional);
    TypeHint hintOf(const Type* type);

    syntax::Chunk& chunk_;
    const CompileOptions& options_;
    Folder& folder_;
    std::vector<std::optional<const Type*>> answers_;
    std::vector<const Type*> loopVariables_;
    int depth_ = 0;
};

} // namespace kalua::vm::compiler
