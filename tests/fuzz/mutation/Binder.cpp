#include "Binder.h"

#include <algorithm>
#include <utility>

namespace mutation {

namespace {

class Binder {
public:
    Binder(const Grammar& grammar, Random& random) : grammar_(grammar), random_(random) {}

    void visit(Node& node) {
        const size_t outerSize = scope_.size();
        const Context outer = context_;
        switch (node.kind) {
        case Kind::Local: return bindVariable(node);
        case Kind::Vararg:
            if (!context_.isVararg)
                node = {Kind::Literal, "nil"};
            return;
        case Kind::Break:
        case Kind::Continue:
            if (!context_.isInLoop)
                node = context_.isMain ? Node{Kind::Do, "", {{Kind::Block}}}
                                       : Node{Kind::Return, "", {{Kind::List}}};
            return;
        case Kind::Declaration: visit(node[1]); return declare(node[0]);
        case Kind::LocalFunction: declare(node[0]); return visit(node[1]);
        case Kind::Block: visitStatements(node); break;
        case Kind::Function:
            context_ = {false, !node.text.empty(), false};
            declare(node[0]);
            visit(node[1]);
            break;
        case Kind::NumericFor:
        case Kind::GenericFor:
            visit(node[1]);
            declare(node[0]);
            context_.isInLoop = true;
            visit(node[2]);
            break;
        case Kind::Repeat:
            context_.isInLoop = true;
            visitStatements(node[0]);
            visit(node[1]);
            break;
        default:
            context_.isInLoop |= node.kind == Kind::While;
            for (Node& child : node.children)
                visit(child);
        }
        scope_.resize(outerSize);
        context_ = outer;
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
            scope_.push_back({name.text, name.sort});
    }

    void visitStatements(Node& block) {
        std::vector<Node> outerMissing = std::exchange(missing_, {});
        for (Node& statement : std::exchange(block.children, {})) {
            visit(statement);
            for (Node& declaration : std::exchange(missing_, {})) {
                declare(declaration[0]);
                block.children.push_back(std::move(declaration));
            }
            block.children.push_back(std::move(statement));
        }
        missing_ = std::move(outerMissing);
    }

    [[nodiscard]] bool isVisible(const std::string& name) const {
        return std::any_of(
                   scope_.rbegin(), scope_.rend(),
                   [&](const Variable& variable) { return variable.name == name; }) ||
               std::ranges::any_of(
                   missing_, [&](const Node& next) { return next[0][0].text == name; });
    }

    void bindVariable(Node& use) {
        if (isVisible(use.text))
            return;
        // Uses of one name stay uses of one variable.
        std::string& choice = choices_[use.text];
        if (!isVisible(choice))
            choice = choose(use.sort);
        use.text = choice;
    }

    std::string choose(Sort sort) {
        std::vector<const Variable*> fitting;
        const bool takesUnknown = random_.oneIn(8);
        for (const Variable& variable : scope_)
            if (variable.sort == sort || sort == Sort::Any ||
                (takesUnknown && variable.sort == Sort::Any))
                fitting.push_back(&variable);
        // The nearest are the likeliest to matter to the code around.
        if (!fitting.empty() && !random_.oneIn(8))
            return fitting[std::max(random_.below(fitting.size()), random_.below(fitting.size()))]
                ->name;
        std::string name = "v" + std::to_string(random_.below(1000));
        missing_.push_back(std::move(
            grammar_.statements("local " + name + " = NEW_" + ruleFor(sort), random_)[0]));
        missing_.back()[0][0].sort = sort;
        return name;
    }

    const Grammar& grammar_;
    Random& random_;
    Context context_;
    std::vector<Variable> scope_;
    /// Declarations to put before the statement being visited.
    std::vector<Node> missing_;
    std::map<std::string, std::string> choices_;
};

} // namespace

void bind(Node& program, const Grammar& grammar, Random& random) {
    Binder(grammar, random).visit(program);
}

} // namespace mutation
