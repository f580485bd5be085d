#pragma once

#include <cstdio>

namespace kalua::cli::system {

/// Opens a file for writing bytes, unless it exists. Null, with `errno`, if it fails.
std::FILE* createNew(const char* path);

} // namespace kalua::cli::system
