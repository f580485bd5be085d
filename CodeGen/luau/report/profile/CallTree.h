// The samples of a run, as a tree of calls. Its room is reserved at the start, so a signal handler
// can add to it, and equal stacks take that room once however long the run is.
#pragma once

#include "report/profile/StackWalk.h"

namespace kalua::jit {

/// `Profile::Activity`, but that compiling is split in two.
enum class Activity : uint8_t {
    Interpreter,
    Native,
    Runtime,
    Library,
    Collector,
    Compiler,
    Loader
};

struct SampledStack {
    /// The innermost first.
    std::vector<SampledFrame> frames;
    Activity activity = Activity::Interpreter;
    size_t samples = 0;
};

class CallTree {
public:
    /// Only the nodes that are used take memory.
    explicit CallTree(size_t mostNodes);

    /// Once the tree is nearly full, a stack is cut down to its innermost frames.
    void add(std::span<const SampledFrame> frames, Activity activity, size_t samples = 1);
    [[nodiscard]] std::vector<SampledStack> stacks() const;

private:
    /// A call, or if it has samples a leaf, whose frame is empty.
    struct Node {
        SampledFrame frame{};
        uint32_t parent = 0;
        uint32_t firstChild = 0;
        uint32_t nextSibling = 0;
        std::optional<Activity> activity{};
        size_t samples = 0;
    };

    uint32_t childOf(uint32_t parent, const SampledFrame& frame, std::optional<Activity> activity);

    std::vector<Node> nodes_;
};

} // namespace kalua::jit
