#include "Shrinker.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace mutation {

namespace {

/// The outermost blocks inside a statement, those of its functions included.
void findBlocks(const Node& node, std::vector<Node>& blocks) {
    for (const Node& child : node.children)
        if (child.kind != Kind::Block)
            findBlocks(child, blocks);
        else if (!child.children.empty())
            blocks.push_back(child);
}

void findOperands(const Node& node, std::vector<Node>& operands) {
    for (const Node& child : node.children)
        if (child.isExpression() && child.kind != Kind::Global)
            operands.push_back(child);
        else if (child.kind == Kind::List || child.kind == Kind::Pair)
            findOperands(child, operands);
}

struct Shrinker {
    Node program;
    const std::function<bool(const std::string&)>& stillFails;
    Clock::time_point deadline;
    std::set<std::string> tried{};
    bool hasShrunk = false;

    bool attempt(Node& place, Node replacement) {
        if (Clock::now() > deadline)
            return false;
        std::swap(place, replacement);
        const std::string source = print(program);
        if (tried.insert(source).second && parse(source) && stillFails(source))
            return hasShrunk = true;
        std::swap(place, replacement);
        return false;
    }

    bool attemptSplice(Node& list, size_t first, size_t end, const std::vector<Node>& items) {
        if (Clock::now() > deadline)
            return false;
        Node next = list;
        const auto gap =
            next.children.erase(next.children.begin() + first, next.children.begin() + end);
        next.children.insert(gap, items.begin(), items.end());
        return attempt(list, std::move(next));
    }

    /// From the end, so that uses go before their declarations.
    void cutItems(Node& list) {
        for (size_t length = std::bit_floor(list.children.size()); length > 0; length /= 2)
            for (size_t end = list.children.size(); end >= length; end -= length)
                attemptSplice(list, end - length, end, {});
    }

    bool unwrap(Node& block, size_t index) {
        std::vector<Node> inner;
        findBlocks(block[index], inner);
        return std::ranges::any_of(inner, [&](const Node& body) {
            return attemptSplice(block, index, index + 1, body.children);
        });
    }

    void cutStatements(Node& node) {
        if (node.kind == Kind::Block) {
            cutItems(node);
            for (size_t index = 0; index < node.children.size();)
                index += unwrap(node, index) ? 0 : 1;
        }
        for (Node& child : node.children)
            cutStatements(child);
    }

    void simplify(Node& expression) {
        const bool isLeaf = expression.children.empty() ||
                            (expression.kind == Kind::Index && expression[0].kind == Kind::Global);
        if (isLeaf || attempt(expression, {Kind::Literal, "1"}))
            return;
        std::vector<Node> operands;
        findOperands(expression, operands);
        if (std::ranges::any_of(operands,
                                [&](const Node& operand) { return attempt(expression, operand); }))
            simplify(expression);
    }

    void cutExpressions(Node& node) {
        for (Node& child : node.children) {
            const bool isOnlyValue = node.kind == Kind::Assignment && child.children.size() == 1;
            if ((child.kind == Kind::List && !isOnlyValue) || child.kind == Kind::Name)
                cutItems(child);
            if (child.isExpression() && node.kind != Kind::CallStatement &&
                node.kind != Kind::LocalFunction && node.kind != Kind::Targets)
                simplify(child);
            cutExpressions(child);
        }
    }
};

} // namespace

Node shrink(Node program, const std::function<bool(const std::string&)>& stillFails,
            Clock::time_point deadline) {
    Shrinker shrinker{std::move(program), stillFails, deadline};
    do {
        shrinker.cutStatements(shrinker.program);
        shrinker.cutExpressions(shrinker.program);
    } while (std::exchange(shrinker.hasShrunk, false));
    return std::move(shrinker.program);
}

} // namespace mutation
