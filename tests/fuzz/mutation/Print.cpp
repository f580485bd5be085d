// From a tree to source text. It makes legal what mutations leave in odd places.
#include "Tree.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace mutation {

namespace {

constexpr std::array<std::string_view, 21> kKeywords{
    "and",   "break", "do",  "else", "elseif", "end",    "false", "for",  "function", "if",   "in",
    "local", "nil",   "not", "or",   "repeat", "return", "then",  "true", "until",    "while"};

/// The key as a name, or nothing if it cannot be written as one.
std::string_view nameOf(const Node& key) {
    if (key.kind != Kind::Literal || key.text.size() < 3 || key.text[0] != '"')
        return {};
    const std::string_view name = std::string_view(key.text).substr(1, key.text.size() - 2);
    const bool isName =
        std::isdigit(name[0]) == 0 && std::ranges::find(kKeywords, name) == kKeywords.end() &&
        std::ranges::all_of(name, [](char c) { return std::isalnum(c) != 0 || c == '_'; });
    return isName ? name : std::string_view();
}

bool isPrefix(const Node& node) {
    return node.kind >= Kind::Local && node.kind <= Kind::Call;
}

class Printer {
public:
    void statements(const Node& block) {
        for (const Node& statement : block.children) {
            const bool mustBeLast = statement.kind >= Kind::Return;
            text.append(2 * depth_, ' ');
            const size_t start = text.size();
            if (mustBeLast && &statement != &block.children.back())
                put("do ", statement, " end");
            else
                put(statement);
            // It would continue the line before.
            if (text[start] == '(') {
                text.insert(start, "do ");
                put(" end");
            }
            put("\n");
        }
    }

    std::string text;

private:
    template <typename... Parts>
    void put(const Parts&... parts) {
        (write(parts), ...);
    }

    void write(std::string_view part) { text += part; }

    void enclose(const Node& node, bool isNeeded) {
        put(isNeeded ? "(" : "", node, isNeeded ? ")" : "");
    }

    void operand(const Node& node) {
        enclose(node, node.kind >= Kind::Unary && node.kind <= Kind::Conditional);
    }

    void function(const Node& node) {
        const bool needsComma = !node[0].children.empty() && !node.text.empty();
        put("(", node[0], needsComma ? ", " : "", node.text, ")", node[1], "end");
    }

    void key(const Node& node, std::string_view beforeName) {
        if (const std::string_view name = nameOf(node); !name.empty())
            put(beforeName, name);
        else
            put("[", node, "]");
    }

    void choice(const Node& node) {
        put("if ", node[0], " then", node[1]);
        const std::vector<Node>& otherwise = node[2].children;
        if (otherwise.empty())
            put("end");
        else if (otherwise.size() == 1 && otherwise[0].kind == Kind::If)
            put("else", otherwise[0]);
        else
            put("else", node[2], "end");
    }

    void write(const Node& node) {
        switch (node.kind) {
        case Kind::Group: return enclose(node[0], true);
        case Kind::Index: enclose(node[0], !isPrefix(node[0])); return key(node[1], ".");
        case Kind::Call:
            enclose(node[0], !isPrefix(node[0]));
            return put(node.text.empty() ? "" : ":", node.text, "(", node[1], ")");
        case Kind::Function: put("function"); return function(node);
        case Kind::Table: return put("{", node[0], "}");
        case Kind::Pair: key(node[0], ""); return put(" = ", node[1]);
        case Kind::Unary: put(node.text); return operand(node[0]);
        case Kind::Binary:
            operand(node[0]);
            put(" ", node.text, " ");
            return operand(node[1]);
        case Kind::Conditional: return put("if ", node[0], " then ", node[1], " else ", node[2]);
        case Kind::Interpolation:
            put("`");
            for (const Node& part : node[0].children)
                put("{ ", part, " }");
            return put("`");
        case Kind::Declaration:
            return put("local ", node[0], node[1].children.empty() ? "" : " = ", node[1]);
        case Kind::LocalFunction: put("local function ", node[0][0].text); return function(node[1]);
        case Kind::Assignment: return put(node[0], " ", node.text, "= ", node[1]);
        case Kind::CallStatement: return put(node[0]);
        case Kind::Do: return put("do", node[0], "end");
        case Kind::If: return choice(node);
        case Kind::While: return put("while ", node[0], " do", node[1], "end");
        case Kind::Repeat: return put("repeat", node[0], "until ", node[1]);
        case Kind::NumericFor: return put("for ", node[0], " = ", node[1], " do", node[2], "end");
        case Kind::GenericFor: return put("for ", node[0], " in ", node[1], " do", node[2], "end");
        case Kind::Return: return put(node[0].children.empty() ? "return" : "return ", node[0]);
        case Kind::Block:
            put("\n");
            ++depth_;
            statements(node);
            text.append(2 * --depth_, ' ');
            return;
        case Kind::List:
        case Kind::Targets:
        case Kind::Names:
            for (const Node& item : node.children)
                put(&item == node.children.data() ? "" : ", ", item);
            return;
        case Kind::Name:
            return node.children.empty() ? put(node.text) : put(node.text, ": ", node[0]);
        default: return put(node.text);
        }
    }

    size_t depth_ = 0;
};

} // namespace

std::string print(const Node& block) {
    Printer printer;
    printer.statements(block);
    return std::move(printer.text);
}

} // namespace mutation
