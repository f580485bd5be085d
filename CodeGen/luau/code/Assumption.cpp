#include "code/Assumption.h"

#include "execution/Operations.h"
#include "feedback/FieldCaches.h"

namespace kalua::jit {

bool Assumption::watchAndCheck(vm::Global& global) const {
    switch (kind) {
    case Kind::Unused: return (global.shapes.metamethodsInUse() & metamethods) == 0;
    case Kind::Environment: return function->environment == table;
    case Kind::TypeMetatable: return global.metatables[type] == table;
    case Kind::InlineSlots: vm::watchInlineSlots(layout); return !vm::mayBeOutgrown(layout);
    case Kind::Capture: return *place == value;
    case Kind::Index:
        if ((table->flags & vm::flag::kDetached) != 0)
            return false;
        table->flags |= vm::flag::kWatched;
        global.names.of(vm::Metamethod::Index)->small |= vm::String::kInherited;
        return vm::metamethod(global, table, vm::Metamethod::Index) == value;
    default: break;
    }
    const vm::Inherited found = vm::findInherited(vm::Value::of(table), name);
    if (!found.isKnown || found.place != place)
        return false;
    if (kind == Kind::Frozen)
        return vm::hasFixedFields(found.holder) && *place == value;
    return kind != Kind::Last || found.holder->metatable == nullptr;
}

} // namespace kalua::jit
