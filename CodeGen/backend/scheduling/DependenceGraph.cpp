#include "scheduling/DependenceGraph.h"

#include <utility>

namespace kalua::backend {

void DependenceGraph::reset(uint32_t count) {
    while (nodes_.size() < count)
        nodes_.push(scratch_, {});
    count_ = count;
    order_.clear();
    for (Vertex& vertex : std::span(nodes_).first(count)) {
        vertex.predecessors.clear();
        vertex.successors.clear();
    }
}

void DependenceGraph::link(Node from, Node to) {
    List<Node>& predecessors = nodes_[to].predecessors;
    if (std::ranges::find(predecessors, from) == predecessors.end()) {
        predecessors.push(scratch_, from);
        nodes_[from].successors.push(scratch_, to);
    }
}

// Kahn's algorithm. Until a node is placed, `place` counts the predecessors that it waits for.
void DependenceGraph::sort() {
    counters_.add("scheduler.topoInits");
    order_.clear();
    for (Node node = 0; node < count_; ++node) {
        nodes_[node].place = nodes_[node].predecessors.size();
        if (nodes_[node].place == 0)
            order_.push(scratch_, node);
    }
    for (uint32_t place = 0; place < order_.size(); ++place) {
        Vertex& vertex = nodes_[order_[place]];
        vertex.place = place;
        for (const Node successor : vertex.successors)
            if (--nodes_[successor].place == 0)
                order_.push(scratch_, successor);
    }
}

void DependenceGraph::search(Node start, List<Node> Vertex::*edges, uint32_t low, uint32_t high) {
    uint32_t next = found_.size();
    found_.push(scratch_, start);
    nodes_[start].isFound = true;
    for (; next < found_.size(); ++next) {
        for (const Node node : nodes_[found_[next]].*edges) {
            Vertex& vertex = nodes_[node];
            if (vertex.place >= low && vertex.place <= high && !std::exchange(vertex.isFound, true))
                found_.push(scratch_, node);
        }
    }
}

bool DependenceGraph::add(Node from, Node to) {
    if (std::ranges::find(predecessors(to), from) != predecessors(to).end())
        return true;
    const uint32_t low = placeOf(to);
    const uint32_t high = placeOf(from);
    if (low <= high) {
        found_.clear();
        search(to, &Vertex::successors, low, high);
        const bool closesCycle = nodes_[from].isFound;
        const uint32_t descendants = found_.size();
        if (!closesCycle)
            search(from, &Vertex::predecessors, low, high);
        places_.clear();
        for (const Node node : found_) {
            nodes_[node].isFound = false;
            places_.push(scratch_, placeOf(node));
        }
        if (closesCycle)
            return false;
        const auto byPlace = [&](Node a, Node b) { return placeOf(a) < placeOf(b); };
        Node* const middle =
            std::rotate(found_.begin(), found_.begin() + descendants, found_.end());
        std::sort(found_.begin(), middle, byPlace);
        std::sort(middle, found_.end(), byPlace);
        std::ranges::sort(places_);
        for (uint32_t index = 0; index < found_.size(); ++index) {
            nodes_[found_[index]].place = places_[index];
            order_[places_[index]] = found_[index];
        }
    }
    link(from, to);
    counters_.add("scheduler.newPredsAdded");
    return true;
}

} // namespace kalua::backend
