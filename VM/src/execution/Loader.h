// From a compiled module to prototypes.
#pragma once

#include "objects/Function.h"

namespace kalua::vm {

/// The main function of a chunk.
Closure* loadModule(lua_State* L, const bytecode::Module& module, std::string_view chunkName,
                    Table* environment);

} // namespace kalua::vm
