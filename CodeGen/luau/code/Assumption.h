// Facts about the heap that native code relies on instead of checking them.
//
// The VM does not know what was assumed. It only says when a watched table or the like changes. If
// any assumption may rest on that, all code that assumes anything is invalidated. Code tests its
// flag before the first use of an assumption after each call, so frames on the stack need no
// patching. The exit then goes through the list, and either revalidates the code or discards it.
#pragma once

#include "objects/State.h"

namespace kalua::jit {

struct Assumption {
    enum class Kind : uint8_t {
        Place,         ///< looking `name` up from `table` leads to `place`, or nowhere
        Frozen,        ///< the same, and a frozen table holds `value` there
        Last,          ///< the same as Place, and the table that holds it has no metatable
        Index,         ///< the `__index` of `table` is `value`
        TypeMetatable, ///< `table`, or null, is the metatable of `type`
        Capture,       ///< the upvalue of `closure` at `place` is `value`
        Unused,        ///< no table has a key for any of `metamethods`
        Environment,   ///< all closures of `function` have `table` as their environment
        InlineSlots,   ///< all tables of `layout` have their slots in their own cells
    };

    Kind kind;
    uint8_t type = 0;
    uint16_t metamethods = 0;
    vm::Table* table = nullptr;
    vm::Closure* closure = nullptr;
    const vm::Proto* function = nullptr;
    vm::Shape* layout = nullptr;
    vm::String* name = nullptr;
    const vm::Value* place = nullptr;
    vm::Value value = vm::Value::nil();
    /// The instruction that wanted it.
    vm::Proto* wantedBy = nullptr;
    int32_t instruction = 0;

    static Assumption metatableOfType(const vm::Global& global, int type) {
        return {.kind = Kind::TypeMetatable,
                .type = static_cast<uint8_t>(type),
                .table = global.metatables[type]};
    }
    static Assumption captureOf(vm::Closure* closure, size_t index) {
        const vm::Value* place = closure->upvalues() + index;
        return {.kind = Kind::Capture, .closure = closure, .place = place, .value = *place};
    }

    /// Tells whether it holds, and has the VM report any change that could end that.
    [[nodiscard]] bool watchAndCheck(vm::Global& global) const;
    /// Calls `visit` for each table that `watchAndCheck`, having found it to hold, has watched.
    template <typename Visit>
    void forEachWatched(Visit visit) const {
        if (kind == Kind::Index)
            return visit(table);
        for (vm::Value next = name != nullptr ? vm::Value::of(table) : vm::Value::nil();
             next.isTable(); next = next.asTable()->shape->inherits) {
            visit(next.asTable());
            if (vm::findName(next.asTable(), name) != nullptr)
                break;
        }
    }
    /// Whether its instruction would assume it anew. The other kinds fail once, and for good.
    [[nodiscard]] bool canFailAgain() const {
        return kind != Kind::TypeMetatable && kind != Kind::Unused && kind != Kind::Environment &&
               kind != Kind::InlineSlots;
    }
};

} // namespace kalua::jit
