// The ways into and out of an instance. Between them, values travel as 64-bit words in memory, so
// that one C signature serves for every type. A 32-bit value leaves the upper half undefined.
#pragma once

#include "Types.h"

namespace wasm {

/// That of `Callable::Entry`.
ir::Signature entrySignature();

/// A C function that sets the pinned registers, and calls any function of this type.
void buildEntry(ir::Builder& ir, const FunctionType& type);

/// An Internal function of this type that enters the Callable in a slot of the context, which is
/// the host's or another instance's.
void buildBridge(ir::Builder& ir, const FunctionType& type, uint32_t calleeSlot);

} // namespace wasm
