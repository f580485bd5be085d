// Making an object from the parts that the translator keeps of it; see VirtualObject.
#pragma once

#include "feedback/TableSites.h"
#include "objects/State.h"

namespace kalua::jit {

/// An upvalue that is absent stands for the closure itself.
inline vm::Closure* assembleClosure(lua_State* L, vm::Proto* proto, const vm::Value* parts) {
    vm::Closure* closure = vm::newClosure(L, proto, parts[0].asTable());
    std::replace_copy(parts + 1, parts + 1 + closure->upvalueCount, closure->upvalues(),
                      vm::Value::absent(), vm::Value::of(closure));
    return closure;
}

inline vm::Table* assembleTable(lua_State* L, vm::TableSite& site, vm::Shape* layout,
                                std::span<const vm::Value> parts) {
    const std::span fields = parts.subspan(1, layout->count);
    const std::span items = parts.subspan(1 + layout->count);
    vm::Table* table = vm::newShapedTable(L, layout, site, layout->count);
    for (size_t slot = 0; slot < fields.size(); ++slot)
        table->slots[slot] = fields[slot];
    vm::fillItems(table, items);
    if (parts[0].isTable())
        vm::setMetatable(L, table, parts[0].asTable());
    vm::noteTable(L, site, table, static_cast<uint32_t>(items.size()));
    return table;
}

} // namespace kalua::jit
