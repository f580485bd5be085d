// Bytecode as text for people.
#pragma once

#include "bytecode/Module.h"

#include <string>
#include <string_view>

namespace kalua::vm::bytecode {

/// One line without its break, such as `GetField r2, r0, "x"`. A jump names its target's index.
std::string instructionText(const Function& function, size_t index);

/// A heading and the numbered instructions, each run of them under its line of `source`.
std::string listing(const Function& function, std::string_view source);

/// The listings of all the functions.
std::string listing(const Module& module, std::string_view source);

} // namespace kalua::vm::bytecode
