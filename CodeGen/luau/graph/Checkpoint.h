// A point that a translation can go back to, when a guess that it made there proves wrong.
#pragma once

#include "graph/Graph.h"

namespace kalua::jit {

/// What follows it may only go on from the current block, and add edges to the top frame.
class Checkpoint {
public:
    explicit Checkpoint(Graph& g);
    /// Takes back all that was built since. It can be done again.
    void rewind() const;

private:
    Graph& g_;
    backend::Function::Mark mark_;
    std::vector<size_t> tableSizes_;
    State state_;
    OpenList open_;
    int pc_;
    backend::Origin origin_;
    std::optional<int> returnedCount_;
    size_t stateValues_;
    size_t materializations_;
    Applied applied_;
};

} // namespace kalua::jit
