// The ids by which reports name functions: a path of names, which survives edits elsewhere.
#pragma once

#include "objects/Function.h"

#include <functional>
#include <string>

namespace kalua::jit {

/// Calls `visit` for a function and each one inside it, with its id.
void forEachFunction(vm::Proto* outermost,
                     const std::function<void(vm::Proto*, const std::string&)>& visit);

/// Throws `std::invalid_argument` if the value at that index of the stack is not a Luau function.
vm::Proto* protoAt(lua_State* L, int index);

} // namespace kalua::jit
