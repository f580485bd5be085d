#include "Binder.h"

#include <algorithm>
#include <utility>

namespace mutation {

namespace {

class Binder {
public:
    Binder(const Grammar& grammar, Random& random) : grammar(grammar), random(random) {}

    void visit(Node& node) {
        const size_t outerSize = scope.size();
        const Context outer = context;
        switch (node.kind) {
        case Kind::Local: return bindVariable(node);
        case Kind::Vararg:
            if (!context.isVararg)
                node = {Kind::Literal, "nil"};
            return;
        case Kind::Break:
        case Kind::Continue:
            if (!context.isInLoop)
                node = context.isMain ? Node{Kind::Do, "", {{Kind::Block}}}
                                      : Node{Kind::Return, "", {{Kind::List}}};
            return;
        case Kind::Declaration: visit(node[1]); return declare(node[0]);
        case Kind::LocalFunction: declare(node[0]); return visit(node[1]);
        case Kind::Block: visitStatements(node); break;
        case Kind::Function:
            context = {false, !node.text.empty(), false};
            declare(node[0]);
            visit(node[1]);
            break;
        case Kind::NumericFor:
        case Kind::GenericFor:
            visit(node[1]);
            declare(node[0]);
            context.isInLoop = true;
            visit(node[2]);
            break;
        case Kind::Repeat:
            context.isInLoop = true;
            visitStatements(node[0]);
            visit(node[1]);
            break;
        default:
            context.isInLoop |= node.kind == Kind::While;
            for (Node& child : node.children)
                visit(child);
        }
        scope.resize(outerSize);
        context = outer;
    }

private:
    struct Variable {
        std::string name;
        Sort sort = Sort::Any;
    };

    struct Context {
        bool isInLoop = false;
        bool isVararg = true;
        bool isMain = true;
    };

    void declare(const Node& names) {
        for (const Node& name : names.children)
            scope.push_back({name.text, name.sort});
    }

    void visitStatements(Node& block) {
        std::vector<Node> outerMissing = std::exchange(missing, {});
        for (Node& statement : std::exchange(block.children, {})) {
            visit(statement);
            for (Node& declaration : std::exchange(missing, {})) {
                declare(declaration[0]);
                block.children.push_back(std::move(declaration));
            }
            block.children.push_back(std::move(statement));
        }
        missing = std::move(outerMissing);
    }

    [[nodiscard]] bool isVisible(const std::string& name) const {
        return std::any_of(scope.rbegin(), scope.rend(),
                           [&](const Variable& variable) { return variable.name == name; }) ||
               std::ranges::any_of(missing,
                                   [&](const Node& next) { return next[0][0].text == name; });
    }

    void bindVariable(Node& use) {
        if (isVisible(use.text))
            return;
        // Uses of one name stay uses of one variable.
        std::string& choice = choices[use.text];
        if (!isVisible(choice))
            choice = choose(use.sort);
        use.text = choice;
    }

    std::string choose(Sort sort) {
        std::vector<const Variable*> fitting;
        const bool takesUnknown = random.oneIn(8);
        for (const Variable& variable : scope)
            if (variable.sort == sort || sort == Sort::Any ||
                (takesUnknown && variable.sort == Sort::Any))
                fitting.push_back(&variable);
        // The nearest are the likeliest to matter to the code around.
        if (!fitting.empty() && !random.oneIn(8))
            return fitting[std::max(random.below(fitting.size()), random.below(fitting.size()))]
                ->name;
        std::string name = "v" + std::to_string(random.below(1000));
        missing.push_back(
            std::move(grammar.statements("local " + name + " = NEW_" + ruleFor(sort), random)[0]));
        missing.back()[0][0].sort = sort;
        return name;
    }

    const Grammar& grammar;
    Random& random;
    Context context;
    std::vector<Variable> scope;
    /// Declarations to put before the statement being visited.
    std::vector<Node> missing;
    std::map<std::string, std::string> choices;
};

} // namespace

void bind(Node& program, const Grammar& grammar, Random& random) {
    Binder(grammar, random).visit(program);
}

} // namespace mutation
