// Bytecode that upstream Luau's compiler wrote, as a module like any other.
#pragma once

#include "bytecode/Module.h"

namespace kalua::vm::upstream {

/// The module, or why the bytes are refused. Any bytes are safe to give it, but a module that it
/// accepts is no more fit to run than upstream's own VM would find it: operands are in range and
/// initialized, and their types are taken on trust.
std::variant<bytecode::Module, std::string> translate(std::string_view bytes);

} // namespace kalua::vm::upstream
