#include "Excuses.h"

#include "luaconf.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace conformance {
namespace {

constexpr std::string_view kThreeLanes = "three-lanes";
constexpr std::array<std::string_view, 8> kKinds{"hash-order",      "holes",      "object-size",
                                                 "collector-steps", "allocation", "tier",
                                                 "safepoints",      kThreeLanes};
constexpr std::array<std::string_view, 3> kActions{"ignore", "drop", "host"};

bool isAmong(const auto& names, std::string_view name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

[[noreturn]] void reject(const Excuse& excuse, const char* problem) {
    throw std::runtime_error("the excuse for " + excuse.script + ':' + std::to_string(excuse.line) +
                             ' ' + problem);
}

void apply(const Excuse& excuse, std::string& source) {
    size_t begin = 0;
    for (int line = 1; line < excuse.line; ++line) {
        begin = source.find('\n', begin);
        if (begin++ == std::string::npos)
            reject(excuse, "is past the end of the script");
    }
    const size_t end = std::min(source.find('\n', begin), source.size());
    if (excuse.action == "drop") {
        source.erase(begin, end - begin);
    } else if (excuse.action == "ignore") {
        constexpr std::string_view call = "assert(";
        const size_t found = source.find(call, begin);
        if (found >= end)
            reject(excuse, "names a line without an assertion");
        source.replace(found, call.size(), "select(1, ");
    }
}

} // namespace

std::vector<Excuse> readExcuses(const std::string& path) {
    std::ifstream file(path);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    std::vector<Excuse> excuses;
    for (std::string text; std::getline(file, text);) {
        if (text.empty() || text[0] == '#')
            continue;
        Excuse& excuse = excuses.emplace_back();
        std::istringstream fields(text);
        fields >> excuse.script >> excuse.line >> excuse.kind >> excuse.action >> std::ws;
        if (!std::getline(fields, excuse.reason) || !isAmong(kActions, excuse.action))
            reject(excuse, "needs a line, a kind, an action and a reason");
        if (!isAmong(kKinds, excuse.kind))
            reject(excuse, "is of a kind that is not allowed");
        if (excuse.kind == kThreeLanes && LUA_VECTOR_SIZE == 3)
            excuses.pop_back();
    }
    return excuses;
}

std::string applyExcuses(const std::vector<Excuse>& excuses, std::string_view script,
                         std::string source) {
    for (const Excuse& excuse : excuses)
        if (excuse.script == script)
            apply(excuse, source);
    return source;
}

} // namespace conformance
