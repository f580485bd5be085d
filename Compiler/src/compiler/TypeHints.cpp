#include "compiler/TypeHints.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr int kMaxDepth = 40;
constexpr int kMaxAliases = 8;
constexpr size_t kMaxFields = 64;

struct Primitive {
    TypeHint hint;
    Type type;
};

constexpr auto kPrimitives = std::to_array<Primitive>({
    {TypeHint::Number, {.name = "number"}},
    {TypeHint::Vector, {.name = "vector"}},
    {TypeHint::String, {.name = "string"}},
    {TypeHint::Boolean, {.name = "boolean"}},
    {TypeHint::Integer, {.name = "integer"}},
    {TypeHint::Buffer, {.name = "buffer"}},
    {TypeHint::Table, {.kind = Type::Kind::Table}},
});

const Type* typeFor(TypeHint hint) {
    for (const Primitive& primitive : kPrimitives)
        if (primitive.hint == hint)
            return &primitive.type;
    return nullptr;
}

struct HintOfKnown {
    TypeHint operator()(std::monostate) const { return TypeHint::Any; }
    TypeHint operator()(bool) const { return TypeHint::Boolean; }
    TypeHint operator()(double) const { return TypeHint::Number; }
    TypeHint operator()(int64_t) const { return TypeHint::Integer; }
    TypeHint operator()(const bytecode::Vector&) const { return TypeHint::Vector; }
    TypeHint operator()(std::string_view) const { return TypeHint::String; }
};

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// For library functions that are not builtins.
TypeHint resultOfLibraryCall(Import callee) {
    if (callee.global == "vector")
        return callee.member == "angle" ? TypeHint::Number : TypeHint::Vector;
    if (callee.global == "math")
        return callee.member.starts_with("is") ? TypeHint::Boolean : TypeHint::Number;
    if (callee.global == "buffer" && isOneOf(callee.member, {"create", "fromstring"}))
        return TypeHint::Buffer;
    return TypeHint::Any;
}

} // namespace

TypeHints::TypeHints(Chunk& chunk, const CompileOptions& options, Folder& folder)
    : chunk_(chunk), options_(options), folder_(folder), answers_(chunk.expressionCount),
      loopVariables_(chunk.variables.size()) {}

void TypeHints::noteLoop(const NumericFor& loop) {
    loopVariables_[loop.variable->id] = typeFor(TypeHint::Number);
}

void TypeHints::noteLoop(const GenericFor& loop) {
    const Expression* source = loop.values.size() == 2 ? loop.values[1] : loop.values[0];
    if (const auto* call = source->tryAs<Call>(); call && !call->arguments.empty()) {
        const Builtin builtin = folder_.builtinOf(*call).builtin;
        if (builtin == Builtin::Pairs || builtin == Builtin::Ipairs)
            source = call->arguments[0];
    }
    const Type* table = resolve(typeOf(*source), true);
    if (!table || table->kind != Type::Kind::Table)
        return;
    loopVariables_[loop.variables[0]->id] = table->key;
    if (loop.variables.size() > 1)
        loopVariables_[loop.variables[1]->id] = table->inner;
}

const Type* TypeHints::typeOf(const Expression& expression) {
    std::optional<const Type*>& answer = answers_[expression.id];
    if (answer || depth_ == kMaxDepth)
        return answer.value_or(nullptr);
    answer = nullptr;
    ++depth_;
    answer = infer(expression);
    --depth_;
    return *answer;
}

const Type* TypeHints::typeOf(const Variable& variable) {
    if (variable.annotation)
        return variable.annotation;
    if (!variable.initializer)
        return loopVariables_[variable.id];
    const Type* type = typeOf(*variable.initializer);
    // A flag or a string that is assigned again is often only a placeholder.
    const bool isPlaceholder = variable.isAssigned && (type == typeFor(TypeHint::Boolean) ||
                                                       type == typeFor(TypeHint::String));
    return isPlaceholder ? nullptr : type;
}

const Type* TypeHints::infer(const Expression& expression) {
    if (const Known* value = folder_.constantOf(expression))
        return typeFor(std::visit(HintOfKnown{}, *value));
    switch (expression.kind) {
    case ExpressionKind::Local: return typeOf(*expression.as<Local>().variable);
    case ExpressionKind::Index: return inferIndex(expression.as<Index>());
    case ExpressionKind::Call: return inferCall(expression.as<Call>());
    case ExpressionKind::Table: return inferTable(expression.as<Table>());
    case ExpressionKind::Binary: return inferBinary(expression.as<Binary>());
    case ExpressionKind::Interpolation: return typeFor(TypeHint::String);
    case ExpressionKind::Function:
        return chunk_.arena.make(
            Type{.kind = Type::Kind::Function, .inner = expression.as<Function>().result});
    case ExpressionKind::Group: {
        const auto& group = expression.as<Group>();
        return group.cast ? group.cast : typeOf(*group.inner);
    }
    case ExpressionKind::Unary: {
        const auto& unary = expression.as<Unary>();
        if (unary.op == UnaryOperator::Negate)
            return typeOf(*unary.operand);
        return typeFor(unary.op == UnaryOperator::Not ? TypeHint::Boolean : TypeHint::Number);
    }
    case ExpressionKind::Conditional: {
        const auto& choice = expression.as<Conditional>();
        return of(*choice.whenTrue) == of(*choice.whenFalse) ? typeOf(*choice.whenTrue) : nullptr;
    }
    default: return nullptr;
    }
}

const Type* TypeHints::inferIndex(const Index& index) {
    if (const std::optional<Import> import = folder_.importOf(index)) {
        if (import->global == "vector" && isOneOf(import->member, {"zero", "one"}))
            return typeFor(TypeHint::Vector);
        if (import->global == "math" && isOneOf(import->member, {"pi", "huge"}))
            return typeFor(TypeHint::Number);
    }
    const Type* object = resolve(typeOf(*index.object), true);
    if (const auto* name = folder_.constantAs<std::string_view>(*index.key))
        return fieldOf(object, *name);
    return object && object->kind == Type::Kind::Table ? object->inner : nullptr;
}

const Type* TypeHints::fieldOf(const Type* object, std::string_view name) {
    if (hintOf(object) == TypeHint::Vector)
        return isOneOf(name, {"x", "y", "z", "X", "Y", "Z"}) ? typeFor(TypeHint::Number) : nullptr;
    if (!object || object->kind != Type::Kind::Table)
        return nullptr;
    for (const Type::Field& field :
         object->fields.first(std::min(object->fields.size(), kMaxFields)))
        if (field.name == name)
            return field.type;
    return hintOf(object->key) == TypeHint::String ? object->inner : nullptr;
}

const Type* TypeHints::inferCall(const Call& call) {
    const Builtin builtin = folder_.builtinOf(call).builtin;
    if ((builtin == Builtin::SetMetatable || builtin == Builtin::Assert) && !call.arguments.empty())
        return resolve(typeOf(*call.arguments[0]), true);
    if (builtin != Builtin::None)
        return typeFor(infoOf(builtin).result);

    const Type* callee = resolve(typeOf(*call.callee), true);
    std::string_view name = call.method;
    if (!name.empty()) {
        callee = resolve(fieldOf(callee, name), true);
    } else if (const std::optional<Import> import = folder_.importOf(*call.callee)) {
        return typeFor(resultOfLibraryCall(*import));
    } else if (const auto* global = call.callee->tryAs<Global>()) {
        name = global->name;
    } else if (const auto* index = call.callee->tryAs<Index>()) {
        if (const auto* key = literalOf<std::string_view>(*index->key))
            name = *key;
    }
    if (callee && callee->kind == Type::Kind::Function)
        return callee->inner;
    const auto declared = chunk_.resultsOfFunctionStatements.find(name);
    return declared == chunk_.resultsOfFunctionStatements.end() ? nullptr : declared->second;
}

const Type* TypeHints::inferTable(const Table& table) {
    Type type{.kind = Type::Kind::Table};
    std::vector<Type::Field> fields;
    for (const auto& [key, value, isNamed] :
         table.entries.first(std::min(table.entries.size(), kMaxFields))) {
        if (key) {
            // A field that starts as a flag is often only a placeholder.
            const auto* name = literalOf<std::string_view>(*key);
            if (name && !literalOf<bool>(*value))
                fields.push_back({*name, typeOf(*value)});
        } else if (!type.key) {
            type.key = typeFor(TypeHint::Number);
            type.inner = typeOf(*value);
        } else if (type.inner && hintOf(type.inner) != of(*value)) {
            type.inner = nullptr;
        }
    }
    type.fields = chunk_.arena.list(fields);
    return chunk_.arena.make(type);
}

const Type* TypeHints::inferBinary(const Binary& binary) {
    const TypeHint left = of(*binary.left);
    const TypeHint right = of(*binary.right);
    const bool hasVector = left == TypeHint::Vector || right == TypeHint::Vector;
    switch (binary.op) {
    case BinaryOperator::Add:
    case BinaryOperator::Sub:
    case BinaryOperator::Mod:
    case BinaryOperator::Pow:
        // A vector cannot meet a number here, so one known side is enough.
        if (hasVector)
            return typeFor(TypeHint::Vector);
        return left == TypeHint::Number || right == TypeHint::Number ? typeFor(TypeHint::Number)
                                                                     : nullptr;
    case BinaryOperator::Mul:
    case BinaryOperator::Div:
    case BinaryOperator::FloorDiv:
        if (hasVector)
            return typeFor(TypeHint::Vector);
        return left == TypeHint::Number && right == left ? typeFor(left) : nullptr;
    case BinaryOperator::Concat: return typeFor(TypeHint::String);
    case BinaryOperator::And: return left == right ? typeOf(*binary.right) : nullptr;
    case BinaryOperator::Or: {
        // The left side, if it is taken, is not nil: `optional or default`, `test and a or b`.
        const auto* test = binary.left->tryAs<Binary>();
        const Expression* taken =
            test && test->op == BinaryOperator::And ? test->right : binary.left;
        const Type* type = resolve(typeOf(*taken), true);
        return hintOf(type) == right ? type : nullptr;
    }
    default: return typeFor(TypeHint::Boolean);
    }
}

const Type* TypeHints::resolve(const Type* type, bool throughOptional) {
    for (int step = 0; type && step < kMaxAliases; ++step) {
        if (type->kind == Type::Kind::Typeof) {
            type = typeOf(*type->operand);
        } else if (type->kind == Type::Kind::Optional && throughOptional) {
            type = type->inner;
        } else if (type->kind == Type::Kind::Named && type->name != options_.vectorType) {
            const auto alias = chunk_.aliases.find(type->name);
            if (alias == chunk_.aliases.end())
                return type;
            type = alias->second;
        } else {
            return type;
        }
    }
    return nullptr;
}

TypeHint TypeHints::hintOf(const Type* type) {
    type = resolve(type, false);
    if (!type || type->kind == Type::Kind::Optional)
        return TypeHint::Any;
    if (type->kind != Type::Kind::Named)
        return type->kind == Type::Kind::Table ? TypeHint::Table : TypeHint::Function;
    for (const Primitive& primitive : kPrimitives)
        if (primitive.type.name == type->name)
            return primitive.hint;
    return type->name == options_.vectorType ? TypeHint::Vector : TypeHint::Any;
}

} // namespace kalua::vm::compiler
