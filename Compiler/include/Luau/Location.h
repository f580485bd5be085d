#pragma once

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace Luau {

/// Both count from 0. A column is in bytes.
struct Position {
    unsigned line = 0;
    unsigned column = 0;
};

/// Kalua knows only where an error starts, so `end` is `begin`.
struct Location {
    Position begin;
    Position end;
};

} // namespace Luau

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
