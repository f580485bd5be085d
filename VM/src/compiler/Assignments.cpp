// Declarations, assignments, and the places that they store into.
#include "compiler/FunctionCompiler.h"

#include <algorithm>
#include <cmath>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr double kItemLimit = 1 << 24;

} // namespace

void FunctionCompiler::compileDeclaration(const Declaration& declaration) {
    if (declaration.isRecursive) {
        compileLocalFunction(*declaration.variables[0]);
        return;
    }
    if (declareWithoutCode(declaration))
        return;
    for (const Variable* variable : declaration.variables)
        noteTableOwner(*variable);

    int reg = top;
    const uint32_t start = code.size();
    pushExactly(declaration.values, static_cast<int>(declaration.variables.size()));
    if (declaration.variables.size() == 1)
        code.hintResult(start, reg, context.hints.of(*declaration.variables[0]));
    for (const Variable* variable : declaration.variables)
        declare(*variable, reg++);
}

/// A constant needs no register, and a second name for a value that cannot change shares the
/// first's.
bool FunctionCompiler::declareWithoutCode(const Declaration& declaration) {
    if (declaration.values.size() != declaration.variables.size())
        return false;
    if (std::ranges::all_of(declaration.variables,
                            [&](const Variable* one) { return folder.constantOf(*one); }))
        return true;

    const Variable& variable = *declaration.variables[0];
    const Variable* original = ownVariable(*declaration.values[0]);
    if (context.options.optimizationLevel == 0 || context.options.debugLevel > 1 ||
        declaration.variables.size() > 1 || variable.isAssigned || !original ||
        original->isAssigned)
        return false;
    declare(variable, context.variables[original->id].reg);
    return true;
}

void FunctionCompiler::compileLocalFunction(const Variable& variable) {
    const int reg = reserve(1);
    if (isCell(variable)) {
        code.emit(Opcode::LoadNil, reg);
        declare(variable, reg);
        code.emit(Opcode::SetCell, compileAnywhere(*variable.initializer), reg);
    } else {
        context.variables[variable.id].reg = reg;
        compileInto(*variable.initializer, reg);
        declare(variable, reg);
    }
}

void FunctionCompiler::compileAssignment(const Expression& target, const Expression& value) {
    const Place place = placeOf(target);
    if (place.kind != Place::Kind::Register) {
        store(place, compileAnywhere(value));
        return;
    }
    const uint32_t start = code.size();
    compileInto(value, place.object.reg);
    if (target.as<Local>().variable->annotation)
        code.hintResult(start, place.object.reg, context.hints.of(target));
}

// Objects and keys are evaluated, then values, and then fields are stored before this function's
// variables, which they may be reading in place. A variable that nothing later in the statement
// mentions takes its value directly.
void FunctionCompiler::compileMultipleAssignment(const Assignment& assignment) {
    const Expressions targets = assignment.targets;
    const Expressions values = assignment.values;
    if (targets.size() >= kMaxRegisters)
        fail(assignment.position, {"Exceeded result count limit; simplify the code to compile"});
    std::vector<Place> places;
    for (const Expression* target : targets)
        places.push_back(placeOf(*target));

    const auto isVariable = [&](size_t i) { return ownVariable(*targets[i]) != nullptr; };
    const auto isNeededLater = [&](size_t i, int reg) {
        for (size_t other = 0; other < targets.size(); ++other)
            if (other != i && (reads(*targets[other], reg) || (other < i && !isVariable(other) &&
                                                               registerOf(*values[other]) == reg)))
                return true;
        return anyReads(values.subspan(i + 1), reg);
    };

    // If values are short, the last one fills all the targets that are left.
    const size_t pairs = values.size() < targets.size() ? values.size() - 1 : targets.size();
    std::vector<Pending> sources;
    for (size_t i = 0; i < pairs; ++i) {
        if (!isVariable(i)) {
            sources.push_back(prepare(*values[i]));
            continue;
        }
        const int reg = registerOf(*targets[i]);
        sources.push_back({reg != kNone && !isNeededLater(i, reg) ? reg : reserve(1)});
        compileInto(*values[i], sources.back().reg);
    }
    for (int reg = top; sources.size() < targets.size(); ++reg)
        sources.push_back({reg});
    pushExactly(values.subspan(pairs), static_cast<int>(targets.size() - pairs));

    for (const bool variables : {false, true})
        for (size_t i = 0; i < targets.size(); ++i)
            if (isVariable(i) == variables)
                store(places[i], use(sources[i]));
}

void FunctionCompiler::compileUpdate(const Binary& operation) {
    const Place place = placeOf(*operation.left);
    const int value = reserve(1);
    const uint32_t start = code.size();
    load(place, value);
    code.hintResult(start, value, context.hints.of(*operation.left));
    if (operation.op == BinaryOperator::Concat)
        finishConcat(operation, value, value);
    else
        applyOperator(operation, {value}, value);
    code.hintResult(start, value, context.hints.of(operation));
    store(place, value);
}

/// `spare` is a scratch register that the object or the key may take.
FunctionCompiler::Place FunctionCompiler::placeOf(const Expression& expression, int spare) {
    Place place;
    if (const auto* index = expression.tryAs<Index>()) {
        const Pending object = prepare(*index->object, spare);
        place = placeIn(object, *index->key, object.reg == spare ? kNone : spare);
    } else if (const auto* global = expression.tryAs<Global>()) {
        place = {.kind = Place::Kind::Global, .name = global->name};
    } else if (const Variable& variable = *expression.as<Local>().variable;
               variable.functionDepth == depth) {
        place.kind = isCell(variable) ? Place::Kind::Cell : Place::Kind::Register;
        place.object.reg = context.variables[variable.id].reg;
    } else {
        place.kind = isCell(variable) ? Place::Kind::UpvalueCell : Place::Kind::Upvalue;
        place.object.reg = upvalueOf(variable);
    }
    place.position = expression.position;
    return place;
}

FunctionCompiler::Place FunctionCompiler::placeIn(Pending object, const Expression& key,
                                                  int spare) {
    Place place{.kind = Place::Kind::Index, .object = object, .position = key.position};
    const auto* number = folder.constantAs<double>(key);
    if (const auto* name = folder.constantAs<std::string_view>(key)) {
        place.kind = Place::Kind::Field;
        place.name = *name;
    } else if (number && !std::signbit(*number) && *number < kItemLimit &&
               *number == std::floor(*number)) {
        place.kind = Place::Kind::Item;
        place.item = static_cast<int32_t>(*number);
    } else {
        place.key = prepare(key, spare);
    }
    return place;
}

void FunctionCompiler::access(const Place& place, int reg, bool isStore) {
    code.position = place.position;
    const int object = use(place.object);
    const auto emit = [&](Opcode get, Opcode set, int b, int c, int64_t d) {
        code.emit(isStore ? set : get, reg, b, c, d);
    };
    using enum Opcode;
    switch (place.kind) {
    case Place::Kind::Register: move(isStore ? object : reg, isStore ? reg : object); break;
    case Place::Kind::Cell: emit(GetCell, SetCell, object, 0, 0); break;
    case Place::Kind::Upvalue: code.emit(GetUpvalue, reg, object); break;
    case Place::Kind::UpvalueCell: emit(GetUpvalueCell, SetUpvalueCell, object, 0, 0); break;
    case Place::Kind::Global: emit(GetGlobal, SetGlobal, 0, 0, code.fieldSite(place.name)); break;
    case Place::Kind::Field: emit(GetField, SetField, object, 0, code.fieldSite(place.name)); break;
    case Place::Kind::Item: emit(GetIndexN, SetIndexN, object, 0, place.item); break;
    case Place::Kind::Index: emit(GetIndex, SetIndex, object, use(place.key), 0); break;
    }
}

/// Whether the expression mentions the local in `reg`, which is assigned somewhere. No function in
/// the expression can, or the local would be in a cell.
bool FunctionCompiler::reads(const Expression& expression, int reg) {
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

bool FunctionCompiler::anyReads(Expressions expressions, int reg) {
    return std::ranges::any_of(expressions,
                               [&](const Expression* one) { return reads(*one, reg); });
}

} // namespace kalua::vm::compiler
