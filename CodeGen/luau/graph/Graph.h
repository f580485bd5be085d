// The IR of one function while it is built: all that a lowering may touch.
//
// A lowering sees one instruction. Which comes next, and how paths merge, is for the walk in
// translate/ to decide. What is known at the instruction decides what is emitted: a check that
// would pass is never built, nor an object that nothing needs yet.
#pragma once

#include "graph/Applied.h"
#include "graph/IndexUses.h"
#include "graph/RuntimeCalls.h"
#include "graph/Speculation.h"
#include "graph/VirtualObjects.h"

namespace kalua::jit {

struct Graph {
    Graph(lua_State* thread, backend::Function& function, NativeCode& native,
          const TranslateOptions& wanted)
        : L(thread), global(*thread->global), options(wanted), code(native), ir(function, native),
          frame(ir, options.namesVariables), speculation(frame, options, code.proto),
          exits(ir, frame, code, global, options), runtime(ir, frame, exits, options),
          objects(*this) {}
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;

    /// For making shapes. Nothing collects during a translation.
    lua_State* const L;
    vm::Global& global;
    const TranslateOptions& options;
    NativeCode& code;

    VmBuilder ir;
    FrameState frame;
    const Speculation speculation;
    Exits exits;
    RuntimeCalls runtime;
    VirtualObjects objects;
    IndexUses indexUses;
    Applied applied;
};

/// Leaves, if feedback shows that this instruction has never run. Tells whether it did.
inline bool leaveIfUnvisited(Graph& g, bool wasVisited) {
    if (wasVisited || !g.speculation.mayLeaveOut())
        return false;
    g.exits.leave(Reason::Unvisited);
    return true;
}

} // namespace kalua::jit
