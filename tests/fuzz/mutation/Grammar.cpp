#include "Grammar.h"

#include "lualib.h"
#include "syntax/Parser.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace mutation {

namespace {

namespace syntax = kalua::vm::syntax;

/// From this depth on, ever fewer of a rule's forms are chosen from, and at last only its first.
constexpr int kFreeDepth = 2;
/// In the order of `Sort`.
constexpr std::string_view kSortLetters = "VNSTF";

bool isInWord(char c) {
    return std::isalnum(c) != 0 || c == '_';
}

/// What the parser would refuse in the wrong place is written as a name, and left to `bind`.
void replaceStandIn(Node& node) {
    const std::string callee = node.kind == Kind::CallStatement ? node[0][0].text : "";
    if (callee == "BREAK")
        node = {Kind::Break, "break"};
    else if (callee == "CONTINUE")
        node = {Kind::Continue, "continue"};
    else if (node.kind == Kind::Global && node.text == "VARARGS")
        node = {Kind::Vararg, "..."};
    if (node.kind != Kind::Global || node.text.size() != 2 || std::isdigit(node.text[1]) == 0)
        return;
    if (const size_t sort = kSortLetters.find(node.text[0]); sort != std::string_view::npos)
        node = {Kind::Local, node.text, {}, static_cast<Sort>(sort)};
}

} // namespace

Grammar::Grammar(const std::string& source) {
    syntax::Chunk chunk;
    try {
        syntax::parseChunk(source, chunk);
    } catch (const syntax::SourceError& error) {
        throw std::runtime_error("grammar:" + std::to_string(error.position.line) + ": " +
                                 error.message);
    }
    for (const syntax::Statement* statement : chunk.main->body) {
        const auto& rule = statement->as<syntax::Assignment>();
        auto& forms = rules_[std::string(rule.targets[0]->as<syntax::Global>().name)];
        for (const syntax::Table::Entry& entry : rule.values[0]->as<syntax::Table>().entries)
            forms.emplace_back(*syntax::literalOf<std::string_view>(*entry.value));
    }
    addLibraries();
}

/// From a real state, so that no function can be forgotten.
void Grammar::addLibraries() {
    lua_State* L = luaL_newstate();
    luaL_openlibs(L);
    for (int place = 0; (place = lua_rawiter(L, LUA_GLOBALSINDEX, place)) >= 0; lua_pop(L, 2)) {
        const std::string name = lua_tostring(L, -2);
        if (lua_isfunction(L, -1))
            rules_["LIBRARY"].push_back(name);
        if (!lua_istable(L, -1) || name == "_G")
            continue;
        for (int inner = 0; (inner = lua_rawiter(L, -1, inner)) >= 0; lua_pop(L, 2)) {
            const std::string member = name + "." + lua_tostring(L, -2);
            if (!lua_isfunction(L, -1))
                continue;
            rules_["LIBRARY"].push_back(member);
            rules_["LIBRARY_" + name].push_back(member);
        }
    }
    lua_close(L);
}

void Grammar::expand(std::string_view form, int depth, Random& random, std::string& text) const {
    for (auto start = form.begin(); start != form.end();) {
        const auto end = std::max(std::find_if_not(start, form.end(), isInWord), start + 1);
        const std::string_view word(start, end);
        start = end;
        const auto rule = std::isupper(word[0]) != 0 ? rules_.find(word) : rules_.end();
        if (rule == rules_.end()) {
            text += word;
            continue;
        }
        const std::vector<std::string>& forms = rule->second;
        const int narrowing = std::clamp(depth - kFreeDepth, 0, 16);
        const bool isFree = word.starts_with("LIBRARY") || random.oneIn(size_t{1} << narrowing);
        const size_t choices = std::max<size_t>(forms.size() >> (isFree ? 0 : narrowing + 1), 1);
        expand(forms[random.below(choices)], depth + 1, random, text);
    }
}

Node Grammar::statements(const std::string& form, Random& random) const {
    std::string text;
    expand(form, 0, random, text);
    std::optional<Node> tree = parse(text);
    if (!tree)
        throw std::runtime_error("the grammar gave a syntax error: " + text);
    forEachNode(*tree, replaceStandIn);
    return std::move(*tree);
}

Node Grammar::expression(const std::string& form, Random& random) const {
    return std::move(statements("return " + form, random)[0][0][0]);
}

std::string ruleFor(Sort sort) {
    switch (sort) {
    case Sort::Number: return "NUM";
    case Sort::String: return "STR";
    case Sort::Table: return "TAB";
    case Sort::Function: return "FUN";
    default: return "ANY";
    }
}

} // namespace mutation
