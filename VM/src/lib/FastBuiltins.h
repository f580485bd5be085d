// The fast forms of builtins: their common cases, run without a frame.
#pragma once

#include "objects/State.h"

namespace kalua::vm {

/// Gives the builtin's one result; or `kNoResult` if it returns nothing; or absent, having done
/// nothing, if the real function must run. It may allocate, but never calls, collects, moves the
/// stack or raises an error other than for memory. `count` may be 0.
using FastBuiltin = Value (*)(lua_State* L, const Value* arguments, int count);

inline constexpr Value kNoResult{~uint64_t{4}};

/// By Builtin. Where `hasFastForm` does not hold, the entry always gives absent.
extern const std::array<FastBuiltin, kBuiltins.size()> kFastBuiltins;

/// The whole function, if the table of builtins defines it, and otherwise null.
lua_CFunction functionOf(Builtin builtin);

/// A fast form for one count of arguments, which come in machine registers.
using LooseBuiltin = Value (*)(lua_State* L, Value first, Value second, Value third);

/// By count, and then by Builtin.
extern const std::array<std::array<LooseBuiltin, kBuiltins.size()>,
                        BuiltinCall::kLooseArguments + 1>
    kLooseBuiltins;

/// The same, to call directly. It is defined for those that have a shortcut.
template <Builtin builtin, int count>
Value runLoose(lua_State* L, Value first, Value second, Value third);

} // namespace kalua::vm
