#pragma once

#pragma GCC visibility push(default)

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

#pragma GCC visibility pop
