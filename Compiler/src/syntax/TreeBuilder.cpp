#include "syntax/TreeBuilder.h"

#include "syntax/Literals.h"

namespace kalua::vm::syntax {

const Expression* TreeBuilder::makeLiteral(Position position, Literal::Value value) {
    return make<Literal>(position, value);
}

const Statement* TreeBuilder::makeAssignment(Position position, const Expression* target,
                                             const Expression* value) {
    return make<Assignment>(position, listOf(target), listOf(value));
}

Variable* TreeBuilder::makeVariable(std::string_view name, Position position) {
    const auto id = static_cast<uint32_t>(chunk_.variables.size());
    Variable* variable = chunk_.arena.make(Variable{.name = name, .position = position, .id = id});
    chunk_.variables.push_back(variable);
    return variable;
}

Type* TreeBuilder::makeType(Type::Kind kind, const Type* inner) {
    return chunk_.arena.make(Type{.kind = kind, .inner = inner});
}

std::string_view TreeBuilder::makeString(const Token& token) {
    const std::string_view bytes = stringOf(token, stringBuffer_);
    return bytes.data() == stringBuffer_.data() ? chunk_.arena.text(bytes) : bytes;
}

} // namespace kalua::vm::syntax
