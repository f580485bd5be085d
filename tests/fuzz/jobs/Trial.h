// A state with a compilation under way, and the list of what may happen to it.
#pragma once

#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "support/Host.h"

#include <stdexcept>
#include <utility>
#include <vector>

/// Its `step` is too large to be compiled at once.
inline const std::string kScript = R"(
    Shape = {} Shape.__index = Shape
    function Shape:area() return self.side * self.side end
    local shape, seen = setmetatable({ side = 3 }, Shape), {}
    function step(n)
        local sum = shape:area()
        for i = 1, 4 do sum += if i % 2 == 0 then #{ n, i } else n end
)" + [] {
    std::string stores;
    for (int line = 0; line < 40; ++line)
        stores += "seen[n] = sum seen[sum] = n ";
    return stores;
}() + "return sum end";
constexpr int kMostSteps = 100'000;

inline void require(bool holds, const char* claim) {
    if (!holds)
        throw std::logic_error(claim);
}

/// A state whose first compilation has been translated, and is not yet installed.
class Trial {
public:
    explicit Trial(bool withThread) : hasThread(withThread) {
        luaL_openlibs(L);
        const auto onInstall = [this](const void*, size_t, const std::string& name) {
            hasInstalled_ = true;
            versions += name.ends_with("step") ? 1 : 0;
        };
        kalua::configure(L, {.onInstall = onInstall,
                             .verify = true,
                             .compileThread = hasThread,
                             .onPause = [this](double, double) { hasPaused_ = true; }});
        run(kScript);
        stepUntil([&] {
            return std::exchange(hasPaused_, false) && !std::exchange(hasInstalled_, false);
        });
        require(versions == 0, "the job is under way");
    }
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial() { lua_close(L); }

    void run(std::string_view source) const {
        require(loadSource(L, "=script", source), "the script loads");
        luau_codegen_compile(L, -1);
        lua_call(L, 0, 0);
    }

    [[nodiscard]] int tryStep() const {
        lua_getglobal(L, "step");
        lua_pushinteger(L, 5);
        const int status = lua_pcall(L, 1, 1, 0);
        require(status != LUA_OK || lua_tointeger(L, -1) == area + 14, "the result is right");
        lua_pop(L, 1);
        return status;
    }

    template <typename IsDone>
    void stepUntil(IsDone isDone) const {
        for (int steps = 0; !isDone(); ++steps)
            require(steps < kMostSteps && tryStep() == LUA_OK, "the state gets there");
    }

    void finish() const {
        stepUntil([&] { return versions > 0; });
        require(tryStep() == LUA_OK && counter("compile.faults") == 0, "the code runs");
    }

    [[nodiscard]] uint64_t counter(const char* name) const {
        return kalua::report(L).counters.at(name);
    }

    const bool hasThread;
    Memory memory;
    lua_State* L = lua_newstate(Memory::allocate, &memory);
    int area = 9;
    /// Of `step`.
    unsigned versions = 0;

private:
    bool hasPaused_ = false;
    bool hasInstalled_ = false;
};

using Event = void (*)(Trial&);

inline std::vector<Event>& allEvents() {
    static std::vector<Event> events;
    return events;
}

/// It has a result so that a file for one system can call it while the program starts.
inline bool addEvents(std::initializer_list<Event> events) {
    allEvents().insert(allEvents().end(), events);
    return true;
}
