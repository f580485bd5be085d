#include "compiler/Assignments.h"

#include "compiler/Calls.h"
#include "compiler/Coverage.h"
#include "compiler/Expressions.h"
#include "compiler/Places.h"
#include "compiler/Tables.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

void compileLocalFunction(FunctionState& state, const Variable& variable) {
    const int reg = state.registers.reserve(1);
    if (isCell(variable)) {
        state.code.emit(Opcode::LoadNil, reg);
        state.scopes.declare(variable, reg);
        state.code.emit(Opcode::SetCell, compileAnywhere(state, *variable.initializer), reg);
    } else {
        state.context.variables[variable.id].reg = reg;
        compileInto(state, *variable.initializer, reg);
        state.scopes.declare(variable, reg);
    }
}

/// A constant needs no register, and a second name for a value that cannot change shares the
/// first's.
bool declareWithoutCode(FunctionState& state, const Declaration& declaration) {
    if (declaration.values.size() != declaration.variables.size())
        return false;
    if (std::ranges::all_of(declaration.variables,
                            [&](const Variable* one) { return state.folder.constantOf(*one); }))
        return true;

    const Variable& variable = *declaration.variables[0];
    const Variable* original = state.scopes.ownVariable(*declaration.values[0]);
    if (state.context.options.optimizationLevel == 0 || state.context.options.debugLevel > 1 ||
        declaration.variables.size() > 1 || variable.isAssigned || !original ||
        original->isAssigned)
        return false;
    state.scopes.declare(variable, state.context.variables[original->id].reg);
    return true;
}

} // namespace

void compileDeclaration(FunctionState& state, const Declaration& declaration) {
    if (declaration.isRecursive) {
        compileLocalFunction(state, *declaration.variables[0]);
        return;
    }
    if (declareWithoutCode(state, declaration)) {
        for (const Expression* value : declaration.values)
            countExpression(state, *value);
        return;
    }
    for (const Variable* variable : declaration.variables)
        noteTableOwner(state.context, *variable);

    int reg = state.registers.top();
    const uint32_t start = state.code.size();
    pushExactly(state, declaration.values, static_cast<int>(declaration.variables.size()));
    if (declaration.variables.size() == 1)
        state.code.hintResult(start, reg, state.context.hints.of(*declaration.variables[0]));
    for (const Variable* variable : declaration.variables)
        state.scopes.declare(*variable, reg++);
}

void compileAssignment(FunctionState& state, const Expression& target, const Expression& value) {
    const Place place = placeOf(state, target);
    if (place.kind != Place::Kind::Register) {
        store(state, place, compileAnywhere(state, value));
        return;
    }
    const uint32_t start = state.code.size();
    compileInto(state, value, place.object.reg);
    if (target.as<Local>().variable->annotation)
        state.code.hintResult(start, place.object.reg, state.context.hints.of(target));
}

// Objects and keys are evaluated, then values, and then fields are stored before this function's
// variables, which they may be reading in place. A variable that nothing later in the statement
// mentions takes its value directly.
void compileMultipleAssignment(FunctionState& state, const Assignment& assignment) {
    Scopes& scopes = state.scopes;
    const Expressions targets = assignment.targets;
    const Expressions values = assignment.values;
    std::vector<Place> places;
    for (const Expression* target : targets)
        places.push_back(placeOf(state, *target));

    const auto isVariable = [&](size_t i) { return scopes.ownVariable(*targets[i]) != nullptr; };
    const auto isNeededLater = [&](size_t i, int reg) {
        for (size_t other = 0; other < targets.size(); ++other)
            if (other != i &&
                (scopes.reads(*targets[other], reg) ||
                 (other < i && !isVariable(other) && scopes.registerOf(*values[other]) == reg)))
                return true;
        return scopes.anyReads(values.subspan(i + 1), reg);
    };

    // If values are short, the last one fills all the targets that are left.
    const size_t pairs = values.size() < targets.size() ? values.size() - 1 : targets.size();
    std::vector<Pending> sources;
    for (size_t i = 0; i < pairs; ++i) {
        if (!isVariable(i)) {
            sources.push_back(prepare(state, *values[i]));
            continue;
        }
        const int reg = scopes.registerOf(*targets[i]);
        sources.push_back(
            {reg != kNone && !isNeededLater(i, reg) ? reg : state.registers.reserve(1)});
        compileInto(state, *values[i], sources.back().reg);
    }
    for (int reg = state.registers.top(); sources.size() < targets.size(); ++reg)
        sources.push_back({reg});
    pushExactly(state, values.subspan(pairs), static_cast<int>(targets.size() - pairs));

    for (const bool variables : {false, true})
        for (size_t i = 0; i < targets.size(); ++i)
            if (isVariable(i) == variables)
                store(state, places[i], use(state, sources[i]));
}

void compileUpdate(FunctionState& state, const Binary& operation) {
    const Place place = placeOf(state, *operation.left);
    const int value = state.registers.reserve(1);
    const uint32_t start = state.code.size();
    load(state, place, value);
    state.code.hintResult(start, value, state.context.hints.of(*operation.left));
    if (operation.op == BinaryOperator::Concat)
        finishConcat(state, operation, value, value);
    else
        applyOperator(state, operation, {value}, value);
    state.code.hintResult(start, value, state.context.hints.of(operation));
    store(state, place, value);
}

} // namespace kalua::vm::compiler
