#include "compiler/Scopes.h"

#include <algorithm>
#include <array>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr size_t kMaxLocals = 200;
constexpr size_t kMaxUpvalues = 200;

} // namespace

void Scopes::close(Scope scope) {
    for (; openLocals_.size() > scope.openLocals; openLocals_.pop_back())
        code_.function.locals[openLocals_.back()].end = code_.size();
    registers_.freeLocalsFrom(scope.localsEnd);
}

void Scopes::declare(const Variable& variable, int reg) {
    if (openLocals_.size() == kMaxLocals)
        fail(variable.position, {"Out of local registers when trying to allocate ", variable.name,
                                 ": exceeded limit ", std::to_string(kMaxLocals)});
    if (isCell(variable))
        code_.emit(Opcode::NewCell, reg, reg);
    context_.variables[variable.id].reg = reg;
    registers_.keepBelow(reg + 1);
    openLocals_.push_back(code_.function.locals.size());
    code_.function.locals.push_back({std::string(variable.name), code_.size(), 0,
                                     static_cast<uint16_t>(reg), isCell(variable)});
}

bool Scopes::hasCellsAfter(size_t count) const {
    return std::ranges::any_of(
        std::span(openLocals_).subspan(count),
        [&](size_t index) { return code_.function.locals[index].isCell; });
}

int Scopes::upvalueOf(const Variable& variable) {
    const auto index = std::ranges::find(upvalues_, &variable) - upvalues_.begin();
    if (index == std::ssize(upvalues_)) {
        if (upvalues_.size() == kMaxUpvalues)
            fail(code_.position,
                 {"Out of upvalue registers when trying to allocate ", variable.name,
                  ": exceeded limit ", std::to_string(kMaxUpvalues)});
        upvalues_.push_back(&variable);
        code_.function.upvalueNames.emplace_back(variable.name);
    }
    return static_cast<int>(index);
}

const Variable* Scopes::ownVariable(const Expression& expression) const {
    const auto* local = ungrouped(expression).tryAs<Local>();
    const bool isOwn = local && local->variable->functionDepth == depth_ &&
                       context_.variables[local->variable->id].reg != kNone;
    return isOwn ? local->variable : nullptr;
}

int Scopes::registerOf(const Expression& expression) const {
    const Variable* variable = ownVariable(expression);
    return variable && !isCell(*variable) ? context_.variables[variable->id].reg : kNone;
}

bool Scopes::reads(const Expression& expression, int reg) const {
    switch (expression.kind) {
    case ExpressionKind::Local: return registerOf(expression) == reg;
    case ExpressionKind::Group: return reads(*expression.as<Group>().inner, reg);
    case ExpressionKind::Unary: return reads(*expression.as<Unary>().operand, reg);
    case ExpressionKind::Interpolation: return anyReads(expression.as<Interpolation>().parts, reg);
    case ExpressionKind::Index: {
        const auto& index = expression.as<Index>();
        return reads(*index.object, reg) || reads(*index.key, reg);
    }
    case ExpressionKind::Call: {
        const auto& call = expression.as<Call>();
        return reads(*call.callee, reg) || anyReads(call.arguments, reg);
    }
    case ExpressionKind::Binary: {
        const auto& binary = expression.as<Binary>();
        return reads(*binary.left, reg) || reads(*binary.right, reg);
    }
    case ExpressionKind::Conditional: {
        const auto& choice = expression.as<Conditional>();
        return anyReads(std::array{choice.condition, choice.whenTrue, choice.whenFalse}, reg);
    }
    case ExpressionKind::Table:
        return std::ranges::any_of(expression.as<Table>().entries, [&](Table::Entry entry) {
            return (entry.key && reads(*entry.key, reg)) || reads(*entry.value, reg);
        });
    case ExpressionKind::Literal:
    case ExpressionKind::Vararg:
    case ExpressionKind::Global:
    case ExpressionKind::Function: break;
    }
    return false;
}

bool Scopes::anyReads(Expressions expressions, int reg) const {
    return std::ranges::any_of(
        expressions, [&](const Expression* one) { return reads(*one, reg); });
}

} // namespace kalua::vm::compiler
