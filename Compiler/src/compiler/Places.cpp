#include "compiler/Places.h"

#include "bytecode/Arithmetic.h"
#include "compiler/Coverage.h"
#include "compiler/Expressions.h"

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

void access(FunctionState& state, const Place& place, int reg, bool isStore) {
    Assembler& code = state.code;
    code.position = place.position;
    const int object = use(state, place.object);
    const auto emit = [&](Opcode get, Opcode set, int b, int c, int64_t d) {
        code.emit(isStore ? set : get, reg, b, c, d);
    };
    using enum Opcode;
    switch (place.kind) {
    case Place::Kind::Register:
        state.registers.move(isStore ? object : reg, isStore ? reg : object);
        break;
    case Place::Kind::Cell: emit(GetCell, SetCell, object, 0, 0); break;
    case Place::Kind::Upvalue: code.emit(GetUpvalue, reg, object); break;
    case Place::Kind::UpvalueCell: emit(GetUpvalueCell, SetUpvalueCell, object, 0, 0); break;
    case Place::Kind::Global: emit(GetGlobal, SetGlobal, 0, 0, code.fieldSite(place.name)); break;
    case Place::Kind::Field: emit(GetField, SetField, object, 0, code.fieldSite(place.name)); break;
    case Place::Kind::Item: emit(GetIndexN, SetIndexN, object, 0, place.item); break;
    case Place::Kind::Index: emit(GetIndex, SetIndex, object, use(state, place.key), 0); break;
    }
}

} // namespace

Pending prepare(FunctionState& state, const Expression& expression, int spare) {
    countExpression(state, expression);
    if (const Variable* variable = state.scopes.ownVariable(expression);
        variable && isCell(*variable))
        return {spare == kNone ? state.registers.reserve(1) : spare, variable};
    return {compileAnywhere(state, expression, spare)};
}

int use(FunctionState& state, Pending value) {
    if (value.cell) {
        state.code.emit(Opcode::GetCell, value.reg, state.context.variables[value.cell->id].reg);
        state.code.hintResult(state.code.size() - 1, value.reg,
                              state.context.hints.of(*value.cell));
    }
    return value.reg;
}

Place placeOf(FunctionState& state, const Expression& expression, int spare) {
    Place place;
    if (const auto* index = expression.tryAs<Index>()) {
        const Pending object = prepare(state, *index->object, spare);
        place = placeIn(state, object, *index->key, object.reg == spare ? kNone : spare);
    } else if (const auto* global = expression.tryAs<Global>()) {
        place = {.kind = Place::Kind::Global, .name = global->name};
    } else if (const Variable& variable = *expression.as<Local>().variable;
               variable.functionDepth == state.scopes.depth()) {
        place.kind = isCell(variable) ? Place::Kind::Cell : Place::Kind::Register;
        place.object.reg = state.context.variables[variable.id].reg;
    } else {
        place.kind = isCell(variable) ? Place::Kind::UpvalueCell : Place::Kind::Upvalue;
        place.object.reg = state.scopes.upvalueOf(variable);
    }
    place.position = expression.position;
    return place;
}

Place placeIn(FunctionState& state, Pending object, const Expression& key, int spare) {
    Place place{.kind = Place::Kind::Index, .object = object, .position = key.position};
    countExpression(state, key);
    const auto* number = state.folder.constantAs<double>(key);
    if (const auto* name = state.folder.constantAs<std::string_view>(key)) {
        place.kind = Place::Kind::Field;
        place.name = *name;
    } else if (number && isItemNumber(*number)) {
        place.kind = Place::Kind::Item;
        place.item = static_cast<int32_t>(*number);
    } else {
        place.key = prepare(state, key, spare);
    }
    return place;
}

void load(FunctionState& state, const Place& place, int target) {
    access(state, place, target, false);
}

void store(FunctionState& state, const Place& place, int source) {
    access(state, place, source, true);
}

} // namespace kalua::vm::compiler
