// Calls a C function whose signature is known only at run time, without generating any code, so
// that generated calls can be tested against it.
#pragma once

#include "ir/Types.h"

#include <span>

namespace kalua::backend {

inline constexpr size_t kMostNativeArguments = 64;

/// Arguments and the result are bits, zero-extended. Throws `std::length_error` for too many.
uint64_t callNative(uintptr_t target, std::span<const Type> types,
                    std::span<const uint64_t> arguments, Type result);

} // namespace kalua::backend
