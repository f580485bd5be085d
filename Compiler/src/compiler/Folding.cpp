#include "compiler/Folding.h"

#include "bytecode/Arithmetic.h"

#include <algorithm>
#include <numbers>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

/// Doubling a string thirty times must not happen in the compiler.
constexpr size_t kLongestFoldedString = 4096;
/// How many copies and operators to look through for the name of a builtin.
constexpr int kPatience = 6;

std::optional<Known> foldNumbers(BinaryOperator op, double a, double b) {
    switch (op) {
    case BinaryOperator::Add: return a + b;
    case BinaryOperator::Sub: return a - b;
    case BinaryOperator::Mul: return a * b;
    case BinaryOperator::Div: return a / b;
    case BinaryOperator::FloorDiv: return floorDivide(a, b);
    case BinaryOperator::Mod: return modulo(a, b);
    case BinaryOperator::Pow: return powerOfConstant(a, b);
    case BinaryOperator::Less: return a < b;
    case BinaryOperator::LessEqual: return a <= b;
    case BinaryOperator::Greater: return a > b;
    case BinaryOperator::GreaterEqual: return a >= b;
    default: return std::nullopt;
    }
}

bool isNamed(Import import, std::string_view name) {
    if (import.member.empty())
        return name == import.global;
    const size_t dot = import.global.size();
    return name.starts_with(import.global) && name.substr(dot).starts_with('.') &&
           name.substr(dot + 1) == import.member;
}

/// What a variable that is never assigned again was given.
const Expression* valueOf(const Expression& expression) {
    const auto* local = expression.tryAs<Local>();
    return local && !local->variable->isAssigned ? local->variable->initializer : nullptr;
}

} // namespace

Folder::Folder(Chunk& chunk, const CompileOptions& options, Rules rules)
    : chunk_(chunk), options_(options), rules_(rules), optimizes_(options.optimizationLevel > 0),
      answers_(chunk.expressionCount) {
    for (const Index* store : chunk.stores)
        if (const auto* global = store->object->tryAs<Global>())
            if (const auto* member = literalOf<std::string_view>(*store->key))
                assignedMembers_.emplace(global->name, *member);
    // In order of declaration, so that no question recurses down a long chain of variables.
    for (const Variable* variable : chunk.variables)
        if (!constantOf(*variable) && variable->initializer)
            fixedFieldsOf(*variable->initializer);
}

const Known* Folder::constantOf(const Expression& expression) {
    std::optional<const Known*>& answer = answers_[expression.id];
    if (!answer) {
        const std::optional<Known> value = fold(expression);
        // The bits of a NaN are the processor's choice, so none is ever a constant.
        const double* number = value ? std::get_if<double>(&*value) : nullptr;
        const bool isRefused = rules_ == Rules::Own && number && std::isnan(*number);
        answer = value && !isRefused ? chunk_.arena.make(*value) : nullptr;
    }
    return *answer;
}

/// A debugger may change any variable, so full debug information turns this off.
const Known* Folder::constantOf(const Variable& variable) {
    const bool isFixed =
        optimizes_ && options_.debugLevel < 2 && !variable.isAssigned && variable.initializer;
    return isFixed ? constantOf(*variable.initializer) : nullptr;
}

std::optional<Known> Folder::copyOf(const Expression& expression) {
    const Known* value = constantOf(expression);
    return value ? std::optional(*value) : std::nullopt;
}

std::optional<Known> Folder::fold(const Expression& expression) {
    if (const auto* literal = expression.tryAs<Literal>())
        return std::visit([](auto value) { return Known(value); }, literal->value);
    if (const auto* unary = expression.tryAs<Unary>())
        return foldUnary(*unary);
    if (!optimizes_)
        return std::nullopt;

    switch (expression.kind) {
    case ExpressionKind::Local:
        if (const Known* value = constantOf(*expression.as<Local>().variable))
            return *value;
        return std::nullopt;
    case ExpressionKind::Group: return copyOf(*expression.as<Group>().inner);
    case ExpressionKind::Index:
        if (const std::optional<Known> field = foldField(expression.as<Index>()))
            return field;
        return foldMember(expression.as<Index>());
    case ExpressionKind::Binary: return foldBinary(expression.as<Binary>());
    case ExpressionKind::Interpolation: return join(expression.as<Interpolation>().parts);
    case ExpressionKind::Conditional: {
        const auto& choice = expression.as<Conditional>();
        if (const Known* condition = constantOf(*choice.condition))
            return copyOf(isTruthy(*condition) ? *choice.whenTrue : *choice.whenFalse);
        return std::nullopt;
    }
    default: return std::nullopt;
    }
}

std::optional<Known> Folder::foldUnary(const Unary& unary) {
    // Integers have no operators: a minus is part of the literal, at every level.
    if (const auto* integer = literalOf<int64_t>(*unary.operand);
        integer && unary.op == UnaryOperator::Negate && rules_ == Rules::Own)
        return static_cast<int64_t>(0 - static_cast<uint64_t>(*integer));

    if (optimizes_ && unary.op == UnaryOperator::Not && fixedFieldsOf(*unary.operand))
        return false;
    const Known* operand = optimizes_ ? constantOf(*unary.operand) : nullptr;
    if (operand && unary.op == UnaryOperator::Not)
        return !isTruthy(*operand);
    if (const auto* number = std::get_if<double>(operand);
        number && unary.op == UnaryOperator::Negate)
        return -*number;
    if (const auto* string = std::get_if<std::string_view>(operand);
        string && unary.op == UnaryOperator::Length)
        return static_cast<double>(string->size());
    return std::nullopt;
}

std::optional<Known> Folder::foldBinary(const Binary& binary) {
    const Known* left = constantOf(*binary.left);
    if ((binary.op == BinaryOperator::Equal || binary.op == BinaryOperator::NotEqual) &&
        (left ? fixedFieldsOf(*binary.right) != nullptr
              : fixedFieldsOf(*binary.left) && constantOf(*binary.right)))
        return binary.op == BinaryOperator::NotEqual;
    if (!left)
        return std::nullopt;
    if (binary.op == BinaryOperator::And || binary.op == BinaryOperator::Or)
        return copyOf(isTruthy(*left) == (binary.op == BinaryOperator::Or) ? *binary.left
                                                                           : *binary.right);
    const Known* right = constantOf(*binary.right);
    if (!right)
        return std::nullopt;
    if (binary.op == BinaryOperator::Equal || binary.op == BinaryOperator::NotEqual)
        return (*left == *right) == (binary.op == BinaryOperator::Equal);
    if (binary.op == BinaryOperator::Concat)
        return join(std::array{binary.left, binary.right});
    const auto* a = std::get_if<double>(left);
    const auto* b = std::get_if<double>(right);
    return a && b ? foldNumbers(binary.op, *a, *b) : std::nullopt;
}

/// Only the highest level takes the libraries' constants for granted.
std::optional<Known> Folder::foldMember(const Index& index) {
    if (options_.optimizationLevel < 2 || chunk_.mentionsEnvironments)
        return std::nullopt;
    const std::optional<Import> import = importOf(index);
    if (!import)
        return std::nullopt;
    if (isNamed(*import, "math.pi"))
        return std::numbers::pi;
    if (isNamed(*import, "math.huge"))
        return HUGE_VAL;

    const std::optional<bytecode::Constant> promised =
        options_.memberConstant ? options_.memberConstant(import->global, import->member)
                                : std::nullopt;
    if (!promised)
        return std::nullopt;
    return std::visit(
        [&]<typename T>(const T& value) -> Known {
            if constexpr (std::is_same_v<T, std::string>)
                return chunk_.arena.text(value);
            else
                return value;
        },
        *promised);
}

std::optional<Known> Folder::foldField(const Index& index) {
    const Fields* fields = fixedFieldsOf(*index.object);
    const auto* name = fields ? constantAs<std::string_view>(*index.key) : nullptr;
    return name && fields->contains(*name) ? std::optional(*fields->at(*name)) : std::nullopt;
}

const Folder::Fields* Folder::fixedFieldsOf(const Expression& expression) {
    if (rules_ == Rules::Own)
        return nullptr;
    const Expression* value = &ungrouped(expression);
    if (const Expression* given = valueOf(*value);
        given && value->as<Local>().variable->escapes == 0 && options_.debugLevel < 2)
        value = &ungrouped(*given);
    const auto* table = value->tryAs<Table>();
    if (!table)
        return nullptr;
    const auto [entry, isNew] = fixedFields_.try_emplace(table);
    std::optional<Fields>& answer = entry->second;
    Fields fields;
    const auto add = [&](const Table::Entry& field) {
        const auto* name = field.key ? constantAs<std::string_view>(*field.key) : nullptr;
        const Known* known = name ? constantOf(*field.value) : nullptr;
        return known && fields.emplace(*name, known).second;
    };
    if (isNew && std::ranges::all_of(table->entries, add))
        answer = std::move(fields);
    return answer ? &*answer : nullptr;
}

std::optional<Known> Folder::join(Expressions parts) {
    std::string joined;
    for (const Expression* part : parts) {
        const auto* text = constantAs<std::string_view>(*part);
        if (!text || joined.size() + text->size() > kLongestFoldedString)
            return std::nullopt;
        joined += *text;
    }
    return chunk_.arena.text(joined);
}

std::optional<Import> Folder::importOf(const Expression& expression) {
    const auto* index = expression.tryAs<Index>();
    const auto* global = (index ? *index->object : expression).tryAs<Global>();
    if (!optimizes_ || !global || global->name == "_G" ||
        chunk_.assignedGlobals.contains(global->name) ||
        std::ranges::find(options_.mutableGlobals, global->name) != options_.mutableGlobals.end())
        return std::nullopt;
    if (!index)
        return Import{global->name, {}};
    const auto* member = literalOf<std::string_view>(*index->key);
    if (!member || member->empty() || assignedMembers_.contains({global->name, *member}))
        return std::nullopt;
    return Import{global->name, *member};
}

Builtin Folder::builtinAt(Import import) const {
    for (const std::string& disabled : options_.disabledBuiltins)
        if (isNamed(import, disabled))
            return Builtin::None;
    if (isNamed(import, options_.vectorConstructor))
        return Builtin::VectorCreate;
    return import.member.empty() ? findBuiltin("", import.global)
                                 : findBuiltin(import.global, import.member);
}

ExpectedBuiltin Folder::builtinOf(const Call& call) {
    return call.method.empty() ? builtinNamedBy(*call.callee, kPatience) : ExpectedBuiltin{};
}

ExpectedBuiltin Folder::builtinNamedBy(const Expression& callee, int patience) {
    if (patience-- == 0)
        return {};
    const Expression& bare = ungrouped(callee);
    if (const std::optional<Import> import = importOf(bare))
        return {builtinAt(*import), !isNamed(*import, options_.vectorConstructor)};
    if (const Expression* value = valueOf(bare))
        return builtinNamedBy(*value, patience);

    // The rest are the ways in which portable programs find a library: `bit32 and bit32.band or
    // slowBand`, or `local bit = bit32 or require("bit")` and then `bit.band`.
    if (const auto* binary = bare.tryAs<Binary>()) {
        if (binary->op != BinaryOperator::And && binary->op != BinaryOperator::Or)
            return {};
        const Builtin left = builtinNamedBy(*binary->left, patience).builtin;
        return {left != Builtin::None && binary->op == BinaryOperator::Or
                    ? left
                    : builtinNamedBy(*binary->right, patience).builtin};
    }
    const auto* index = bare.tryAs<Index>();
    const auto* member = index ? literalOf<std::string_view>(*index->key) : nullptr;
    const Expression* library = member && !member->empty() ? valueOf(*index->object) : nullptr;
    for (; library; library = library->as<Binary>().left) {
        const auto* either = library->tryAs<Binary>();
        const std::optional<Import> import = importOf(either ? *either->right : *library);
        if (import && import->member.empty())
            if (const Builtin found = builtinAt({import->global, *member}); found != Builtin::None)
                return {found};
        if (!either)
            break;
    }
    return {};
}

bool Folder::isOpen(const Expression& expression) {
    const auto* call = expression.tryAs<Call>();
    if (!call || chunk_.mentionsEnvironments)
        return canGiveSeveral(expression);
    const ExpectedBuiltin expected = builtinOf(*call);
    return !expected.isDirect || infoOf(expected.builtin).result == TypeHint::Any;
}

} // namespace kalua::vm::compiler
