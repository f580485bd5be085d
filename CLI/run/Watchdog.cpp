#include "run/Watchdog.h"

#include "lualib.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace kalua::cli {

Watchdog::Watchdog(lua_State* L, Seconds limit) : callbacks_(*lua_callbacks(L)), limit_(limit) {
    if (limit == Seconds::zero())
        return;
    callbacks_.userdata = this;
    timer_ = std::jthread([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, this->limit_, [] { return false; });
        if (!stop.stop_requested())
            std::atomic_ref(callbacks_.interrupt).store(&interrupt);
    });
}

Watchdog::~Watchdog() {
    if (!timer_.joinable())
        return;
    timer_.request_stop();
    timer_.join();
    callbacks_.interrupt = nullptr;
    callbacks_.userdata = nullptr;
}

void Watchdog::interrupt(lua_State* L, int collectorState) {
    if (collectorState >= 0)
        return; // the collector cannot be unwound
    auto& watchdog = *static_cast<Watchdog*>(lua_callbacks(L)->userdata);
    watchdog.struck_ = true;
    lua_rawcheckstack(L, 2);
    lua_Debug running{};
    const bool isInLibrary = lua_getinfo(L, 0, "l", &running) != 0 && running.currentline < 0;
    luaL_where(L, isInLibrary ? 1 : 0);
    lua_pushfstring(L, "timed out after %g seconds", watchdog.limit_.count());
    lua_concat(L, 2);
    lua_error(L);
}

} // namespace kalua::cli
