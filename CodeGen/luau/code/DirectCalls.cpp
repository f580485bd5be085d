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

Value direct::loadField(vm::Global& global, Value object, vm::FieldSite& site) noexcept {
    return vm::tryLoadField(global, object, site);
}

int direct::compareStrings(const vm::String* a, const vm::String* b) noexcept {
    return a == b ? 0 : vm::compareBytes(a->view(), b->view());
}

} // namespace kalua::jit
