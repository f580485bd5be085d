#include "Seeds.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

namespace mutation {

namespace {

namespace fs = std::filesystem;

/// In nodes. Small programs run fast, and a mutation is likelier to meet the code that matters.
constexpr size_t kPieceSize = 60;
constexpr size_t kMaxSeedSize = 1200;
constexpr int kMaxModuleDepth = 3;

bool calls(const Node& node, std::string_view global) {
    return node.kind == Kind::Call && node[0].kind == Kind::Global && node[0].text == global;
}

/// The module that `local name = require("path")` names, if the statement is that.
fs::path moduleOf(const Node& statement, const fs::path& script) {
    if (statement.kind != Kind::Declaration || statement[1].children.size() != 1)
        return {};
    const Node& call = statement[1][0];
    if (!calls(call, "require") || call[1].children.empty() || call[1][0].sort != Sort::String ||
        call[1][0].kind != Kind::Literal)
        return {};
    const std::string& quoted = call[1][0].text;
    return script.parent_path() / (quoted.substr(1, quoted.size() - 2) + ".luau");
}

Node readScript(const fs::path& path, int depth) {
    Node parsed = parse(readFile(path)).value_or(Node());
    Node script;
    for (Node& statement : parsed.children) {
        const fs::path module = moduleOf(statement, path);
        if (depth < kMaxModuleDepth && fs::is_regular_file(module)) {
            std::vector<Node> body = readScript(module, depth + 1).children;
            if (!body.empty() && body.back().kind == Kind::Return) {
                statement[1] = body.back()[0];
                body.pop_back();
            }
            std::ranges::move(body, std::back_inserter(script.children));
            if (print({Kind::Block, "", {statement[0]}}) ==
                print({Kind::Block, "", {statement[1]}}))
                continue;
        }
        script.children.push_back(std::move(statement));
    }
    return script;
}

/// The variables, fields and methods that some code mentions.
class Needs {
public:
    void add(const Node& statement) {
        forEachNode(
            statement,
            [&](const Node& node) {
                if (node.kind == Kind::Call)
                    words_.insert('"' + node.text + '"');
                else if (node.kind <= Kind::Global)
                    words_.insert(node.text);
            });
    }

    [[nodiscard]] bool areMetBy(const Node& statement) const {
        return (statement.declares() || statement.kind == Kind::Assignment) &&
               std::ranges::any_of(
                   statement[0].children, [&](const Node& target) { return include(target); });
    }

private:
    [[nodiscard]] bool include(const Node& target) const {
        if (target.kind != Kind::Index)
            return words_.contains(target.text);
        return include(target[0]) && (include(target[1]) || target[1].text.starts_with("\"__"));
    }

    std::set<std::string> words_;
};

void cut(const Node& block, std::vector<Node>& pieces) {
    size_t first = 0;
    size_t size = 0;
    for (size_t last = 0; last < block.children.size(); ++last) {
        size += block[last].declares() ? 0 : sizeOf(block[last]);
        if (size < kPieceSize && last + 1 < block.children.size())
            continue;
        Node piece = slice(block, first, last + 1);
        if (sizeOf(piece) <= kMaxSeedSize) {
            pieces.push_back(std::move(piece));
        } else {
            // Its inner blocks may still serve, once their variables are bound anew.
            for (size_t index = first; index <= last; ++index)
                forEachNode(block[index], [&](const Node& node) {
                    const size_t inner = node.kind == Kind::Block ? sizeOf(node) : 0;
                    if (inner >= kPieceSize && inner <= kMaxSeedSize / 2)
                        pieces.push_back(node);
                });
        }
        first = last + 1;
        size = 0;
    }
}

} // namespace

std::string readFile(const fs::path& path) {
    const std::ifstream file(path);
    if (!file)
        throw std::runtime_error("cannot read " + path.string());
    return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<Node> readSeeds(const fs::path& path) {
    std::set<fs::path> scripts;
    if (!fs::is_directory(path))
        scripts.insert(path);
    else
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path))
            if (entry.path().extension() == ".luau" || entry.path().extension() == ".lua")
                scripts.insert(entry.path());

    std::vector<Node> pieces;
    for (const fs::path& file : scripts) {
        Node script = readScript(file, 0);
        forEachNode(script, [](Node& node) {
            if (node.kind == Kind::CallStatement && calls(node[0], "assert"))
                node[0][0].text = "print";
        });
        cut(script, pieces);
    }
    return pieces;
}

Node slice(const Node& block, size_t first, size_t end) {
    Node piece;
    Needs needs;
    for (size_t index = end; index-- > 0;) {
        if (index >= first || needs.areMetBy(block[index])) {
            needs.add(block[index]);
            piece.children.push_back(block[index]);
        }
    }
    std::ranges::reverse(piece.children);
    return piece;
}

} // namespace mutation
