#pragma once

#include "engine/Compiler.h"

namespace kalua::jit {

/// Takes the backend's map, and ties its sites to the bytecode of the function and its inlined
/// callees.
CodeMap takeCodeMap(Compiled& compiled);

} // namespace kalua::jit
