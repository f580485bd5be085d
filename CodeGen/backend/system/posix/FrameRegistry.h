// The unwinder's own functions, which no header declares. GCC's take an entry of an `.eh_frame` and
// all that follow it; Apple's take that entry alone.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __register_frame(const void* entry);
extern "C" [[gnu::visibility("default")]] void __deregister_frame(const void* entry);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
