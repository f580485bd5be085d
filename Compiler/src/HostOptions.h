// What the C and the C++ entries of the compiler share.
#pragma once

#include "compiler/Compiler.h"
#include "luacode.h"

namespace kalua::vm {

/// What a lua_CompileConstant* really points at.
using PromisedConstant = std::optional<bytecode::Constant>;

/// Null options are the defaults.
CompileResult compileForHost(std::string_view source, const lua_CompileOptions* options);
/// For `luau_load`, which reports an error.
std::string bytesOf(const CompileResult& result);

} // namespace kalua::vm
