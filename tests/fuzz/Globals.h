// What a program under trial sees of its host. Nothing in it depends on the time or on the amount
// of memory in use.
#pragma once

#include <string>

struct lua_State;

struct Console {
    /// Have `print` show what tables and buffers hold, and which objects are the same.
    bool showsContents = false;
    /// Set `hasExposedNan`, at the price of the fast paths of the functions concerned.
    bool watchesNans = false;

    std::string output{};
    int objectsShown = 0;
    /// Which NaN an operation gives is the processor's choice, so its bits may differ by tier.
    bool hasExposedNan = false;
};

/// Call this between opening the libraries and sandboxing them.
void installGlobals(lua_State* L, Console& console);
