// One state, in one tier, on which a sequence is played.
//
// Tiers poll for interrupts at different iterations. So a loop that is changed from an interrupt
// runs on for longer than native code may skip the callback, and only its last value counts. If it
// ends in an error, which may come from an iteration that saw half of the change, it is run again.
#pragma once

#include "Random.h"
#include "Sequence.h"
#include "Tiers.h"

#include <map>

class Stage {
public:
    Stage(const Tier& tier, Report& report);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;

    /// Closes the state at the end.
    void play(const Sequence& sequence);

    static Stage& of(lua_State* L) { return *static_cast<Stage*>(lua_callbacks(L)->userdata); }

    /// Pushes an object of the script's. "loop" is the current scene's function.
    void pushShared(lua_State* L, std::string_view name) const;
    /// A value as text, with no address in it.
    std::string show(lua_State* L, int index) const;
    void write(const std::string& text);
    /// Whether every tier has the same frames on the stack when the host's calls are made.
    [[nodiscard]] bool isAtFixedPlace() const { return scene_->place == Place::InFunction; }

    /// Follows the value at the top with a weak reference.
    std::string watch(lua_State* L);
    /// After a full collection, the names of the watched values that are alive.
    std::string survivors(lua_State* L);
    /// Pushes a userdata whose destructor checks when and how often it runs.
    void pushTracked(lua_State* L, bool isTagged);
    /// `lua_gc`, keeping track of whether destructors may run.
    int collector(lua_State* L, int operation, int data = 0);

    const Tier& tier;
    Report& report;
    Memory memory;
    /// The function of the API that is running, if it is one that never collects upstream.
    const char* quietCall = nullptr;

private:
    struct Tracked {
        Stage* stage;
        size_t number;
    };

    static int hostFunction(lua_State* L);
    static void interrupt(lua_State* L, int gc);
    static void destroy(void* data);

    void setUp(const Sequence& sequence);
    void playScene();
    /// Gives the loop's value or its error as text, and whether it ran to its end.
    std::pair<std::string, bool> runLoop(int iterations);
    void makeCalls(lua_State* L);
    void land(lua_State* L);
    void setSignal(lua_State* L, bool isDone) const;
    void release();

    lua_State* main_;
    lua_State* thread_ = nullptr;
    std::map<std::string, int, std::less<>> references_;
    std::map<const void*, std::string> names_;
    std::vector<int> watched_;
    std::vector<bool> isDestroyed_;
    int signal_ = LUA_NOREF;
    bool isStopped_ = false;

    const Scene* scene_ = nullptr;
    /// The host's calls are due when this many more callbacks have come. 0 if they are not due.
    int countdown_ = 0;
    bool hasLanded_ = false;
    bool raisesOnLanding_ = false;
    bool isCalling_ = false;
    bool isMuted_ = false;
};
