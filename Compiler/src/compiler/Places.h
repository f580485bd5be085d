// Variables, globals and fields as things to load from and store into.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// A value that an instruction will read after others have been evaluated. Luau reads a
/// function's own variable only then, and a call in between may have assigned it. So a cell is
/// not opened until `use`.
struct Pending {
    int reg = kNone;
    const syntax::Variable* cell = nullptr;
};

/// Somewhere that can be read and assigned, with its object and key evaluated.
struct Place {
    enum class Kind : uint8_t { Register, Cell, Upvalue, UpvalueCell, Global, Field, Item, Index };

    Kind kind = Kind::Register;
    Pending object{}; ///< or the variable's register, or its upvalue
    Pending key{};
    std::string_view name{};
    int32_t item = 0;
    syntax::Position position{};
};

Pending prepare(FunctionState& state, const syntax::Expression& expression, int spare = kNone);
int use(FunctionState& state, Pending value);

/// `spare` is a scratch register that the object or the key may take.
Place placeOf(FunctionState& state, const syntax::Expression& expression, int spare = kNone);

Place placeIn(FunctionState& state, Pending object, const syntax::Expression& key, int spare);
void load(FunctionState& state, const Place& place, int target);
void store(FunctionState& state, const Place& place, int source);

} // namespace kalua::vm::compiler
