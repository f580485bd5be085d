#include "report/profile/CallTree.h"

namespace kalua::jit {

namespace {

/// This share of the room is left for cut stacks.
constexpr size_t kShareForCutStacks = 8;
/// With no more room, no frame is added. It is enough for a leaf of each activity.
constexpr size_t kNodesForLeaves = 64;
/// A C function, and what called it.
constexpr size_t kFramesOfCutStack = 2;

} // namespace

CallTree::CallTree(size_t mostNodes) {
    nodes_.reserve(mostNodes);
    nodes_.emplace_back();
}

void CallTree::add(std::span<const SampledFrame> frames, Activity activity, size_t samples) {
    uint32_t node = 0;
    const size_t room = nodes_.capacity() - nodes_.size();
    if (room < frames.size() + nodes_.capacity() / kShareForCutStacks) {
        const size_t kept = room > kNodesForLeaves ? kFramesOfCutStack : 0;
        if (frames.size() > kept) {
            node = childOf(node, {kLostFrames}, {});
            frames = frames.first(kept);
        }
    }
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
        node = childOf(node, *frame, {});
    nodes_[childOf(node, {}, activity)].samples += samples;
}

uint32_t CallTree::childOf(uint32_t parent, const SampledFrame& frame,
                           std::optional<Activity> activity) {
    for (uint32_t child = nodes_[parent].firstChild; child != 0; child = nodes_[child].nextSibling)
        if (nodes_[child].frame == frame && nodes_[child].activity == activity)
            return child;
    nodes_.push_back({frame, parent, 0, nodes_[parent].firstChild, activity});
    return nodes_[parent].firstChild = static_cast<uint32_t>(nodes_.size() - 1);
}

std::vector<SampledStack> CallTree::stacks() const {
    std::vector<SampledStack> stacks;
    for (const Node& leaf : nodes_) {
        if (!leaf.activity)
            continue;
        SampledStack& stack = stacks.emplace_back(SampledStack{{}, *leaf.activity, leaf.samples});
        for (uint32_t node = leaf.parent; node != 0; node = nodes_[node].parent)
            stack.frames.push_back(nodes_[node].frame);
    }
    return stacks;
}

} // namespace kalua::jit
