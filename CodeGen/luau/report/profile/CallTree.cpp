#include "report/profile/CallTree.h"

namespace kalua::jit {

namespace {

/// Only the pages that are used take memory.
constexpr size_t kMostNodes = size_t{1} << 21;
constexpr size_t kNodesForWholeStacks = kMostNodes - kMostNodes / 8;
/// Past this, no frame is added, which leaves room for a leaf of each activity.
constexpr size_t kNodesForFrames = kMostNodes - 64;
/// A C function, and what called it.
constexpr size_t kFramesOfCutStack = 2;

} // namespace

CallTree::CallTree() {
    nodes_.reserve(kMostNodes);
    nodes_.emplace_back();
}

void CallTree::add(std::span<const SampledFrame> frames, Activity activity, size_t samples) {
    uint32_t node = 0;
    if (nodes_.size() >= kNodesForWholeStacks) {
        const size_t kept = nodes_.size() < kNodesForFrames ? kFramesOfCutStack : 0;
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
