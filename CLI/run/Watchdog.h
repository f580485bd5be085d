#pragma once

#include "lua.h"

#include <chrono>
#include <thread>

namespace kalua::cli {

/// Stops a state that is still running when its time is up.
///
/// The state has no interrupt callback until then, so it runs at full speed. From then on every
/// safepoint raises an error, so a script cannot catch the error and carry on.
class Watchdog {
public:
    using Seconds = std::chrono::duration<double>;

    /// A `limit` of zero means none. The state's callback data is in use while this lives.
    Watchdog(lua_State* L, Seconds limit);
    ~Watchdog();
    Watchdog(const Watchdog&) = delete;
    Watchdog& operator=(const Watchdog&) = delete;

    /// Whether the error was raised, even if a script caught it.
    bool hasStruck() const { return struck_; }

private:
    static void interrupt(lua_State* L, int collectorState);

    lua_Callbacks& callbacks_;
    Seconds limit_;
    bool struck_ = false;
    std::jthread timer_;
};

} // namespace kalua::cli
