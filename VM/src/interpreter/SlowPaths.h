// What the interpreter does when a fast path does not apply. Each records feedback on the way.
//
// They take the instruction from `L->pc`, and may move the stack.
#pragma once

#include "execution/Driver.h"
#include "execution/Operations.h"

namespace kalua::vm::slow {

Value getField(lua_State* L, Value object, FieldSite& site);
Value getMethod(lua_State* L, Value object, FieldSite& site);
Value getImport(lua_State* L, ImportSite& cache);
void setField(lua_State* L, Value object, FieldSite& site, Value value);
Value getIndex(lua_State* L, Value object, Value key);
void setIndex(lua_State* L, Value object, Value key, Value value);

Value arithmetic(lua_State* L, Metamethod method, Value a, Value b);
Value length(lua_State* L, Value value);
/// `method` is Eq, Lt or Le.
bool compare(lua_State* L, Metamethod method, Value a, Value b);

void prepareNumericLoop(lua_State* L, int first);
void prepareIteration(lua_State* L, int first);
/// Readies the real call, for a Builtin instruction that gave no result.
void missBuiltin(lua_State* L, Instruction at);
int resolveCallable(lua_State* L, int function, int arguments);
void noteJoin(lua_State* L, Value a, Value b);
void noteCallee(lua_State* L, CallSite& site, Closure* callee);

inline void note(lua_State* L, Feedback feedback) {
    Proto* proto = closureAt(L->base)->proto;
    proto->feedback[L->pc - 1 - proto->code.data()] |= feedback;
}

/// Runs a debugger's callback, if it is set, before the current instruction.
void callDebugger(lua_State* L, lua_Hook hook);

} // namespace kalua::vm::slow
