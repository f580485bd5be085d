#pragma once

#include <cstddef>

namespace kalua::vm::system {

/// The bytes of stack below the caller, or SIZE_MAX if they are not known. Windows and macOS give
/// threads 1 MB or less, and can tell. Linux gives 8 MB, and to ask it is slow.
size_t stackRoom();

} // namespace kalua::vm::system
