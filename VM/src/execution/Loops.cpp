#include "execution/Loops.h"

#include "execution/Calls.h"
#include "execution/Errors.h"
#include "execution/Operations.h"

#include <algorithm>

namespace kalua::vm {

void prepareNumericLoop(lua_State* L, ptrdiff_t first) {
    Value* control = L->base + first;
    for (const char* role : {"initial value", "limit", "step"}) {
        const std::optional<double> number = toNumber(*control);
        if (!number)
            raiseError(L, {"invalid 'for' ", role, " (number expected, got ",
                           typeNameOf(*L->global, *control)->view(), ")"});
        *control++ = Value::number(*number);
    }
}

void prepareIteration(lua_State* L, ptrdiff_t first) {
    Global& global = *L->global;
    const auto walk = [&](Value mark, Value table) {
        L->base[first] = mark;
        L->base[first + 1] = table;
        L->base[first + 2] = Value::number(0);
    };
    const auto refuse = [&](const char* action, Value value) {
        raiseError(L, {"attempt to ", action, " a ", typeNameOf(global, value)->view(), " value"});
    };

    if (const Value subject = L->base[first]; !subject.isFunction()) {
        if (const Value handler = metamethod(global, subject, Metamethod::Iter); !handler.isNil()) {
            ensureStack(L, 3);
            *L->top++ = handler;
            *L->top++ = subject;
            call(L, 1, 3);
            L->top -= 3;
            std::copy_n(L->top, 3, L->base + first);
            if (L->base[first].isFalsy())
                refuse("call", L->base[first]);
        } else if (metamethod(global, subject, Metamethod::Call).isNil() || subject.isFalsy()) {
            if (!subject.isTable())
                refuse("iterate over", subject);
            walk(kWalksTable, subject);
            return;
        }
    }

    const Value* state = L->base + first;
    if (!state[0].isFunction() || !state[1].isTable())
        return;
    const Builtin builtin = state[0].asClosure()->builtin();
    if (builtin == Builtin::Next && state[2].isNil())
        walk(kWalksTable, state[1]);
    else if (builtin == Builtin::IpairsStep && state[2] == Value::number(0))
        walk(kWalksItems, state[1]);
}

} // namespace kalua::vm
