#include "Assumption.h"

#include "runtime/FieldCaches.h"
#include "runtime/Operations.h"

namespace kalua::jit {

bool Assumption::holds(vm::Global& global) const {
    switch (kind) {
    case Kind::Unused: return (global.metamethodsInUse & value.bits) == 0;
    case Kind::Environment: return owner->environment == table;
    case Kind::StringIndex: return global.metatables[LUA_TSTRING] == table;
    case Kind::Index:
        table->flags |= vm::flag::kWatched;
        global.metamethodNames[static_cast<size_t>(vm::Metamethod::Index)]->small |=
            vm::String::kInherited;
        return vm::metamethod(global, table, vm::Metamethod::Index) == value;
    default: break;
    }
    const vm::Inherited found = vm::findInherited(global, vm::Value::of(table), name);
    if (!found.isKnown || found.place != place)
        return false;
    if (kind == Kind::Frozen)
        return found.holder->isReadOnly() && *place == value;
    return kind != Kind::Last || found.holder->metatable == nullptr;
}

} // namespace kalua::jit
