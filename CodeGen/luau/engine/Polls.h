// What native code does when a poll is due: it lets the collector, the host's interrupt and tiering
// run.
#pragma once

#include "engine/Deoptimizer.h"

namespace kalua::jit {

class Polls {
public:
    Polls(vm::Global& global, const CodeCache& cache, Boundary& boundary, Tiering& tiering,
          Deoptimizer& deoptimizer)
        : global_(global), cache_(cache), boundary_(boundary), tiering_(tiering),
          deoptimizer_(deoptimizer) {}

    /// Deoptimizes the frame if anything changed meanwhile that its code may have relied on.
    void poll(lua_State* L, bool collects);
    void pollOnEntry(lua_State* L);

private:
    /// Tells whether the frame is to leave its code.
    bool tickIfSpent(lua_State* L);
    /// Gives the count of quiet polls, which starts again unless `noteQuiet` is told of it.
    uint32_t start();
    void noteQuiet(uint32_t earlier);

    vm::Global& global_;
    const CodeCache& cache_;
    Boundary& boundary_;
    Tiering& tiering_;
    Deoptimizer& deoptimizer_;
    /// How often in a row the interrupt callback has returned without changing anything.
    uint32_t quietPolls_ = 0;
};

} // namespace kalua::jit
