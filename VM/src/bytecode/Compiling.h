// The compiler has no state to mark, so this is how a profiler learns of its time. It is exported
// for that alone, since the two may be in different shared libraries.
#pragma once

/// Whether this thread is in `luau_compile`. A signal handler may ask.
extern "C" [[gnu::visibility("default")]] bool kalua_isCompilingSource() noexcept;
