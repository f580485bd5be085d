#pragma once

#include "Options.h"
#include "SourceText.h"
#include "State.h"
#include "require/Modules.h"
#include "run/Coverage.h"
#include "run/MemoryLimit.h"
#include "run/PauseTimes.h"

#include <optional>

namespace kalua::cli {

/// One sandboxed state, as scripts run from the command line see it.
class Session {
public:
    explicit Session(const Options& options);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    lua_State* mainThread() const { return state_.get(); }
    const SourceText& sourceText() const { return sources_; }
    const Coverage& coverage() const { return coverage_; }
    const PauseTimes& pauses() const { return pauses_; }

    /// A thread with the globals of `parent`. It lives as long as the session.
    lua_State* newThread(lua_State* parent);
    /// The same, with globals of its own that read through to those.
    lua_State* newEnvironment(lua_State* parent);

    /// Pushes the chunk as a function, which the JIT may have, and returns true; or pushes the
    /// message and returns false.
    bool load(lua_State* L, const Chunk& chunk);

    /// Calls the function on `thread` within the limits on memory and time, leaving its results.
    /// If it fails, prints the error with a traceback and returns that text.
    std::optional<std::string> run(lua_State* thread, int argumentCount);

private:
    static int loadstring(lua_State* L);
    std::string describeFailure(lua_State* thread, int status) const;

    const Options& options_;
    SourceText sources_;
    size_t namedStrings_ = 0;
    Coverage coverage_;
    MemoryLimit memory_;
    PauseTimes pauses_;
    Modules modules_;
    OwnedState state_;
};

} // namespace kalua::cli
