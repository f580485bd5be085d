// A directed acyclic graph that keeps a topological order of its nodes while edges are added.
//
// An edge that agrees with the order changes nothing. One that does not is handled as by Pearce and
// Kelly: search forwards from its head and backwards from its tail, only between their two places,
// and let the nodes found share out the places that they had, the tail's ancestors first. If the
// forward search meets the tail, the edge would close a cycle. So an edge costs only the part of
// the graph that it disturbs.
#pragma once

#include "stats/Counters.h"
#include "support/Arena.h"

namespace kalua::backend {

class DependenceGraph {
public:
    using Node = uint32_t;

    DependenceGraph(Arena& scratch, Counters& counters) : scratch_(scratch), counters_(counters) {}

    /// Starts afresh with nodes 0 to `count - 1`, in the same storage.
    void reset(uint32_t count);
    /// Adds an edge before the order is computed. It must not close a cycle.
    void link(Node from, Node to);
    /// Computes the order from scratch.
    void sort();
    /// Adds an edge and keeps the order. Returns false, changing nothing, if it would close a
    /// cycle.
    bool add(Node from, Node to);

    std::span<const Node> order() const { return order_; }
    uint32_t placeOf(Node node) const { return nodes_[node].place; }
    std::span<const Node> predecessors(Node node) const { return nodes_[node].predecessors; }
    std::span<const Node> successors(Node node) const { return nodes_[node].successors; }

private:
    struct Vertex {
        List<Node> predecessors;
        List<Node> successors;
        uint32_t place = 0;
        bool isFound = false;
    };

    /// Appends to `found_` what `edges` lead to from `start`, within the places `[low, high]`.
    void search(Node start, List<Node> Vertex::*edges, uint32_t low, uint32_t high);

    Arena& scratch_;
    Counters& counters_;
    /// The first `count_` are in use.
    List<Vertex> nodes_;
    uint32_t count_ = 0;
    List<Node> order_;
    List<Node> found_;
    List<uint32_t> places_;
};

} // namespace kalua::backend
