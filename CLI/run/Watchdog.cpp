#include "run/Watchdog.h"

#include "lualib.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace kalua::cli {

Watchdog::Watchdog(lua_State* L, Seconds limit) : callbacks(*lua_callbacks(L)), limit(limit) {
    if (limit == Seconds::zero())
        return;
    callbacks.userdata = this;
    timer = std::jthread([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, this->limit, [] { return false; });
        if (!stop.stop_requested())
            std::atomic_ref(callbacks.interrupt).store(&interrupt);
    });
}

Watchdog::~Watchdog() {
    if (!timer.joinable())
        return;
    timer.request_stop();
    timer.join();
    callbacks.interrupt = nullptr;
    callbacks.userdata = nullptr;
}

void Watchdog::interrupt(lua_State* L, int collectorState) {
    if (collectorState >= 0)
        return; // the collector cannot be unwound
    auto& watchdog = *static_cast<Watchdog*>(lua_callbacks(L)->userdata);
    watchdog.struck = true;
    lua_rawcheckstack(L, 2);
    lua_Debug running{};
    const bool isInLibrary = lua_getinfo(L, 0, "l", &running) != 0 && running.currentline < 0;
    luaL_where(L, isInLibrary ? 1 : 0);
    lua_pushfstring(L, "timed out after %g seconds", watchdog.limit.count());
    lua_concat(L, 2);
    lua_error(L);
}

} // namespace kalua::cli
