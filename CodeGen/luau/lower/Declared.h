// What the host has declared through kalua/Bindings.h: direct calls, and fields in line. Each is
// the twin of a function in the VM's api/Bindings.cpp, and exits where that would convert or
// complain.
#pragma once

#include "api/Declarations.h"
#include "graph/Values.h"

namespace kalua::jit {

/// Whether a call with so many arguments can be made directly here.
bool canCallDirectly(Graph& g, const vm::DeclaredFunction& function, size_t arguments);
/// `closure` is a Ref. The result has no form if the function gives none.
Operand callDirectly(Graph& g, const vm::DeclaredFunction& function, Ssa closure,
                     std::span<const Operand> arguments, CallKind kind);
/// For a Call that is expected to reach the function with that number. False if it must be a real
/// call after all.
bool callDeclared(Graph& g, uint32_t number, std::span<const int> registers);

void guardTag(Graph& g, Ssa userdata, uint8_t tag);
Operand loadDeclaredField(Graph& g, Ssa userdata, vm::DeclaredField field);
void storeDeclaredField(Graph& g, Ssa userdata, vm::DeclaredField field, const Operand& value);

} // namespace kalua::jit
