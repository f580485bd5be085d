// What the command asks of the system about itself.
#pragma once

#include <cstdio>

namespace kalua::cli::system {

/// From now on the standard streams pass bytes unchanged, and a terminal shows them as UTF-8.
void prepareStreams();

bool isTerminal(std::FILE* stream);

/// Has the C library keep the memory that is freed, since each page that is touched anew costs
/// microseconds. With `isShared`, each thread works in what the others have freed.
void keepMemoryMapped(bool isShared);

unsigned processId();

/// Of processor time.
double processSeconds();
double threadSeconds();

} // namespace kalua::cli::system
