#include "Mutator.h"

#include "Binder.h"
#include "Seeds.h"

#include <algorithm>
#include <array>

namespace mutation {

namespace {

constexpr size_t kMaxRepeatedSize = 2000;
constexpr std::array<size_t, 8> kCounts{2, 3, 5, 9, 17, 33, 70, 150};
constexpr std::array kArithmetic{"+", "-", "*", "/", "//", "%", "^", ".."};
constexpr std::array kLogic{"==", "~=", "<", "<=", ">", ">=", "and", "or"};
constexpr std::array kTypes{"number", "string", "boolean", "vector",  "buffer",     "integer",
                            "thread", "any",    "number?", "{ any }", "{ number }", "() -> ()"};

/// Gives null if there is none.
template <typename Test>
Node* someNode(Node& tree, Random& random, const Test& fits) {
    std::vector<Node*> found;
    forEachNode(tree, [&](Node& node) {
        if (fits(node))
            found.push_back(&node);
    });
    return found.empty() ? nullptr : random.pick(found);
}

Node* someOfKind(Node& tree, Random& random, Kind kind) {
    return someNode(
        tree, random, [&](const Node& node) { return node.kind == kind; });
}

/// One that any other expression may stand for. Those that are called or indexed are left alone,
/// since few others would do there.
Node* someExpression(Node& tree, Random& random) {
    std::vector<Node*> found;
    forEachNode(tree, [&](Node& node) {
        if (node.kind == Kind::Targets || node.kind == Kind::CallStatement ||
            node.kind == Kind::LocalFunction)
            return;
        const bool hasPrefix = node.kind == Kind::Call || node.kind == Kind::Index;
        if (node.kind == Kind::Index && node[0].kind == Kind::Global)
            return;
        for (Node& child : std::span(node.children).subspan(hasPrefix ? 1 : 0))
            if (child.isExpression())
                found.push_back(&child);
    });
    return found.empty() ? nullptr : random.pick(found);
}

void insert(Node& block, size_t index, Node statements) {
    block.children.insert(block.children.begin() + index,
                          std::move_iterator(statements.children.begin()),
                          std::move_iterator(statements.children.end()));
}

Node copyOf(const Node& block, size_t first, size_t end) {
    return {Kind::Block, "", {block.children.begin() + first, block.children.begin() + end}};
}

bool isHole(const Node& node, std::string_view name) {
    return node.kind == Kind::Global && node.text == name;
}

} // namespace

Node Mutator::mutate(Node original, std::span<const Node> donors) {
    static constexpr std::pair<void (Mutator::*)(), size_t> kWeighted[] = {
        {&Mutator::insertStatement, 20},  {&Mutator::wrapStatements, 20},
        {&Mutator::removeStatement, 6},   {&Mutator::copyStatements, 4},
        {&Mutator::repeatStatements, 7},  {&Mutator::delayAssignment, 1},
        {&Mutator::spliceStatements, 5},  {&Mutator::spliceSlice, 3},
        {&Mutator::replaceExpression, 9}, {&Mutator::wrapExpression, 9},
        {&Mutator::spliceExpression, 4},  {&Mutator::changeOperator, 3},
        {&Mutator::changeList, 4},        {&Mutator::changeAnnotation, 2},
        {&Mutator::observeVariable, 6}};
    size_t total = 0;
    for (const auto& [change, weight] : kWeighted)
        total += weight;

    program_ = std::move(original);
    donor_ = random_.pick(donors);
    for (size_t left = 1 + random_.below(6); left > 0; --left) {
        size_t draw = random_.below(total);
        const auto* chosen = kWeighted;
        for (; draw >= chosen->second; ++chosen)
            draw -= chosen->second;
        (this->*chosen->first)();
        bind(program_, grammar_, random_);
    }
    return std::move(program_);
}

Node Mutator::heat(Node original) {
    program_ = std::move(original);
    for (size_t left = random_.below(5); left > 0; --left) {
        Node* number = someNode(program_, random_, [](const Node& node) {
            return node.kind == Kind::Literal && node.sort == Sort::Number;
        });
        if (number != nullptr)
            *number = {Kind::Local, left % 2 == 0 ? "fast" : "slow", {}, Sort::Number};
    }
    wrap({&program_, 0, program_.children.size()}, "HOT");
    return std::move(program_);
}

Node Mutator::protect(Node original) {
    program_ = std::move(original);
    for (size_t index = 0; index < program_.children.size(); ++index)
        if (!program_[index].declares())
            wrap({&program_, index, index + 1}, "print(pcall(function(...) BODY() end))");
    return std::move(program_);
}

Mutator::Range Mutator::someRange(Node& tree, size_t maxLength) {
    std::vector<Range> places;
    forEachNode(tree, [&](Node& node) {
        if (node.kind == Kind::Block)
            for (size_t index = 0; index < node.children.size(); ++index)
                places.push_back({&node, index, index});
    });
    if (places.empty())
        return {&tree, 0, 0};
    Range range = random_.pick(places);
    range.end = std::min(range.first + 1 + random_.below(maxLength), range.block->children.size());
    return range;
}

void Mutator::insertSomewhere(Node statements) {
    const Range range = someRange(program_, 1);
    const bool canFollow = range.end > 0 && (*range.block)[range.first].kind < Kind::Return;
    insert(*range.block, canFollow && random_.oneIn(2) ? range.end : range.first,
           std::move(statements));
}

void Mutator::wrap(Range range, const std::string& form) {
    const Node body = copyOf(*range.block, range.first, range.end);
    Node wrapper = grammar_.statements(form, random_);
    forEachNode(wrapper, [&](Node& node) {
        for (size_t index = node.children.size(); index-- > 0;) {
            if (node[index].kind == Kind::CallStatement && isHole(node[index][0][0], "BODY")) {
                node.children.erase(node.children.begin() + index);
                insert(node, index, body);
            }
        }
    });
    std::vector<Node>& statements = range.block->children;
    statements.erase(statements.begin() + range.first, statements.begin() + range.end);
    insert(*range.block, range.first, std::move(wrapper));
}

size_t Mutator::someCount(size_t size) {
    return std::min(random_.pick(kCounts), kMaxRepeatedSize / size + 1);
}

void Mutator::insertStatement() {
    insertSomewhere(grammar_.statements(random_.oneIn(3) ? "PROTECTED" : "STATEMENT", random_));
}

void Mutator::wrapStatements() {
    Range range =
        random_.oneIn(4) ? Range{&program_, 0, program_.children.size()} : someRange(program_, 3);
    // What follows a declaration must still see it.
    for (size_t index = range.first; index < range.end; ++index)
        if ((*range.block)[index].declares())
            range.end = range.block->children.size();
    wrap(range, random_.oneIn(2) ? "LOOP" : "WRAPPER");
}

void Mutator::removeStatement() {
    const auto [block, first, end] = someRange(program_, 2);
    block->children.erase(block->children.begin() + first, block->children.begin() + end);
}

void Mutator::copyStatements() {
    const auto [block, first, end] = someRange(program_, 2);
    insertSomewhere(copyOf(*block, first, end));
}

void Mutator::repeatStatements() {
    const auto [block, first, end] = someRange(program_, 2);
    const Node copy =
        random_.oneIn(3) ? copyOf(*block, first, end) : grammar_.statements("REPEATED", random_);
    const bool varies = random_.oneIn(3);
    for (size_t count = someCount(sizeOf(copy)); count > 0; --count) {
        Node next = copy;
        // Other names of fields, so that each copy makes another shape.
        if (Node* field = varies ? someOfKind(next, random_, Kind::Index) : nullptr)
            if ((*field)[0].kind != Kind::Global)
                (*field)[1] = {Kind::Literal, "\"f" + std::to_string(count) + '"'};
        insert(*block, end, std::move(next));
    }
}

/// Has a value reach its variable through a row of others, one step in each iteration of a loop.
/// Whatever is inferred about the variable then takes as many steps to settle.
void Mutator::delayAssignment() {
    Node* loop = someNode(program_, random_, [](const Node& node) { return node.isLoop(); });
    if (loop == nullptr)
        return;
    const std::string prefix = "d" + std::to_string(random_.below(100)) + "_";
    const size_t count = someCount(1);
    std::string names = "local " + prefix + "0 = SMALL";
    std::string steps = "V1 = " + prefix + "0";
    for (size_t step = 1; step < count; ++step) {
        const std::string name = prefix + std::to_string(step);
        names += " local " + name + " = 0";
        steps.append(" ").append(prefix).append(std::to_string(step - 1)).append(" = " + name);
    }
    steps += " " + prefix + std::to_string(count - 1) + " = CHANGING";
    Node both = grammar_.statements(names + " do " + steps + " end", random_);
    insert(loop->kind == Kind::Repeat ? (*loop)[0] : loop->children.back(), 0,
           std::move(both.children.back()[0]));
    both.children.back() = std::move(*loop);
    *loop = {Kind::Do, "", {std::move(both)}};
}

void Mutator::spliceStatements() {
    const auto [block, first, end] = someRange(donor_, 3);
    insertSomewhere(copyOf(*block, first, end));
}

void Mutator::spliceSlice() {
    if (donor_.children.empty())
        return;
    const size_t last = random_.below(donor_.children.size());
    insertSomewhere(slice(donor_, last, last + 1));
}

void Mutator::replaceExpression() {
    if (Node* node = someExpression(program_, random_))
        *node = grammar_.expression(ruleFor(random_.oneIn(5) ? Sort::Any : node->sort), random_);
}

void Mutator::wrapExpression() {
    Node* node = someExpression(program_, random_);
    if (node == nullptr)
        return;
    Node wrapper = grammar_.expression("AROUND", random_);
    forEachNode(wrapper, [&](Node& part) {
        if (isHole(part, "IT"))
            part = *node;
    });
    wrapper.sort = node->sort;
    *node = std::move(wrapper);
}

void Mutator::spliceExpression() {
    const Node* from = someExpression(random_.oneIn(2) ? donor_ : program_, random_);
    if (Node* to = someExpression(program_, random_); from != nullptr && to != nullptr)
        *to = Node(*from);
}

void Mutator::changeOperator() {
    if (Node* node = someOfKind(program_, random_, Kind::Binary))
        node->text = node->sort == Sort::Any ? random_.pick(kLogic) : random_.pick(kArithmetic);
}

void Mutator::changeList() {
    Node* owner = someNode(program_, random_, [](const Node& node) {
        return node.kind == Kind::Call || node.kind == Kind::Table || node.kind == Kind::Return;
    });
    if (owner == nullptr)
        return;
    std::vector<Node>& items = owner->children.back().children;
    const auto place = items.begin() + random_.below(items.size() + 1);
    if (place == items.end() || random_.oneIn(2))
        items.insert(place, grammar_.expression("ANY", random_));
    else if (random_.oneIn(2))
        items.erase(place);
    else
        items.insert(place, someCount(sizeOf(*place)), Node(*place));
}

void Mutator::changeAnnotation() {
    if (Node* name = someOfKind(program_, random_, Kind::Name))
        name->children = {{Kind::Annotation, random_.pick(kTypes)}};
}

/// At the end of a block, where its variables have their last values.
void Mutator::observeVariable() {
    Node& block = *someRange(program_, 1).block;
    const bool leaves = !block.children.empty() && block.children.back().kind >= Kind::Return;
    insert(block, block.children.size() - (leaves ? 1 : 0),
           grammar_.statements("OBSERVE", random_));
}

} // namespace mutation
