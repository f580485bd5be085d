// A whole state: the parts of all the layers below, and the C API's own.
#pragma once

#include "api/Declarations.h"
#include "lib/LibraryState.h"

namespace kalua::vm {

struct ApiState {
    struct RateSample {
        double seconds;
        uint64_t bytes;
    };

    Value registry = Value::nil();
    /// The heads of the lists of released references.
    int freeReference = 0;
    int freeWeakReference = 0;
    std::string debugTrace;
    Declarations declarations;
    RateSample rateSample{lua_clock(), 0};
};

struct WholeGlobal final : GlobalWithLibraries {
    ApiState api;
};

inline ApiState& apiOf(Global& global) {
    return static_cast<WholeGlobal&>(global).api;
}

/// A new state's main thread, or null if there is no memory for it.
lua_State* newState(lua_Alloc allocator, void* allocatorData);
void closeState(Global* global);

} // namespace kalua::vm
