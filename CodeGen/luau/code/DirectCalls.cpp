#include "code/DirectCalls.h"

#include "feedback/FieldCaches.h"
#include "objects/Bytes.h"

namespace kalua::jit {

using vm::Value;

void direct::writeBarrier(lua_State* L, vm::Object* owner, Value value) noexcept {
    vm::writeBarrier(L, owner, value);
}

uint64_t direct::advance(lua_State* L, vm::Table* table, uint64_t cursor) noexcept {
    auto next = static_cast<vm::Cursor>(cursor);
    Value key{};
    Value value{};
    if (!vm::advance(table, next, key, value))
        return 0;
    L->helperSlots[0] = key.bits;
    L->helperSlots[1] = value.bits;
    return next;
}

int direct::next(lua_State* L, vm::Table* table, Value key) noexcept {
    const std::optional<vm::Cursor> cursor = vm::findCursor(*L->global, table, key);
    if (cursor && advance(L, table, *cursor) == 0)
        L->helperSlots[0] = L->helperSlots[1] = Value::kNil;
    return static_cast<int>(cursor.has_value());
}

Value direct::loadField(vm::Global& global, Value object, vm::FieldSite& site) noexcept {
    return vm::tryLoadField(global, object, site);
}

void direct::noteCallee(vm::Global& global, vm::CallSite& site, vm::Proto* callee) noexcept {
    // Those are of a first target, which has died.
    if (site.target == nullptr) {
        site.builtin = vm::Builtin::None;
        site.declared = 0;
    }
    vm::cachesOf(global).callRecords.noteChange(site, callee);
}

int direct::testEquality(Value a, Value b) noexcept {
    const vm::Table* metatable = nullptr;
    if (a.isString() && b.isString() && a.asString()->isInterned() && b.asString()->isInterned())
        return static_cast<int>(a == b);
    if (a.isTable())
        metatable = a.asTable()->metatable;
    else if (const auto* userdata = vm::objectOf<vm::Userdata>(a))
        metatable = userdata->metatable;
    if (metatable != nullptr && (metatable->shape->metamethods & bitOf(vm::Metamethod::Eq)) != 0)
        return kNeedsHandler;
    return static_cast<int>(vm::rawEqual(a, b));
}

int direct::compareStrings(const vm::String* a, const vm::String* b) noexcept {
    return a == b ? 0 : vm::compareStrings(a, b);
}

} // namespace kalua::jit
