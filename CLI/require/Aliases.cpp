#include "require/Aliases.h"

#include "Files.h"
#include "State.h"
#include "run/Watchdog.h"

#include "lualib.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace kalua::cli {

namespace {

constexpr Watchdog::Seconds kConfigScriptLimit(2);

bool isAliasName(const std::string& name) {
    auto isAllowed = [](unsigned char c) {
        return std::isalnum(c) || c == '-' || c == '_' || c == '.';
    };
    auto first = name.begin() + (name.starts_with('@') ? 1 : 0);
    return !name.empty() && name != "." && name != ".." &&
           std::all_of(first, name.end(), isAllowed);
}

/// A .luaurc is like JSON, but a JSON library rejects its single quotes and trailing commas.
class LuaurcParser {
public:
    explicit LuaurcParser(const std::filesystem::path& path) : path_(path), text_(readText(path)) {}

    Aliases parse() {
        Aliases aliases;
        object([&](const std::string& key) {
            if (key != "aliases")
                return skipValue(0); // the rest is for the type checker and the linter
            object([&](const std::string& name) {
                if (!isAliasName(name))
                    fail("Invalid alias " + name);
                aliases[aliasKey(name)] = string();
            });
        });
        skipSpace();
        if (position_ != text_.size())
            fail("Expected the end of the file");
        return aliases;
    }

private:
    static constexpr int kMaxDepth = 100;

    [[noreturn]] void fail(const std::string& problem) const {
        auto line = 1 + std::count(text_.begin(), text_.begin() + position_, '\n');
        throw std::runtime_error(displayName(path_) + ":" + std::to_string(line) + ": " + problem);
    }

    void skipSpace() {
        for (;;) {
            position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
            if (text_.compare(position_, 2, "//") != 0)
                return;
            position_ = text_.find('\n', position_);
        }
    }

    bool isAt(std::string_view token) {
        skipSpace();
        return text_.compare(position_, token.size(), token) == 0;
    }

    bool accept(std::string_view token) {
        if (!isAt(token))
            return false;
        position_ += token.size();
        return true;
    }

    void expect(const std::string& token) {
        if (!accept(token))
            fail("Expected '" + token + "'");
    }

    std::string string() {
        if (!accept("\"") && !accept("'"))
            fail("Expected a string");
        char quote = text_[position_ - 1];
        std::string value;
        for (; position_ < text_.size() && text_[position_] != '\n'; ++position_) {
            if (text_[position_] == quote) {
                ++position_;
                return value;
            }
            if (text_[position_] == '\\' && position_ + 1 < text_.size())
                ++position_;
            value += text_[position_];
        }
        fail("Unfinished string");
    }

    template <typename ReadItem>
    void items(const char* open, const char* close, const ReadItem& readItem) {
        expect(open);
        while (!accept(close)) {
            readItem();
            if (!isAt(close))
                expect(",");
        }
    }

    template <typename ReadValue>
    void object(const ReadValue& readValue) {
        items(
            "{", "}",
            [&] {
                std::string key = string();
                expect(":");
                readValue(key);
            });
    }

    void skipValue(int depth) {
        if (depth > kMaxDepth)
            fail("Values are nested too deeply");
        if (isAt("{"))
            object([&](const std::string&) { skipValue(depth + 1); });
        else if (isAt("["))
            items("[", "]", [&] { skipValue(depth + 1); });
        else if (!accept("true") && !accept("false"))
            string();
    }

    std::filesystem::path path_;
    std::string text_;
    size_t position_ = 0;
};

} // namespace

std::string aliasKey(std::string name) {
    for (char& c : name)
        c = char(std::tolower(static_cast<unsigned char>(c)));
    return name;
}

Aliases readLuaurc(const std::filesystem::path& path) {
    return LuaurcParser(path).parse();
}

Aliases readConfigScript(const std::filesystem::path& path) {
    auto failure = [&](const std::string& problem) {
        return std::runtime_error(displayName(path) + ": " + problem);
    };

    // A state of its own: the script can reach neither the program nor other files.
    OwnedState state = newState();
    lua_State* L = state.get();
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    Watchdog watchdog(L, kConfigScriptLimit);
    lua_CompileOptions options{};
    options.debugLevel = 1;
    if (!loadSource(L, readSource(path), chunkName(path), options) ||
        lua_pcall(L, 0, 1, 0) != LUA_OK)
        throw std::runtime_error(std::string(toText(L, -1)));
    if (!lua_istable(L, -1))
        throw failure("configuration did not return a table");

    for (const char* field : {"luau", "aliases"}) {
        if (lua_rawgetfield(L, -1, field) == LUA_TNIL)
            return {};
        if (!lua_istable(L, -1))
            throw failure(std::string(field) + " must be a table");
    }

    Aliases aliases;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING || lua_type(L, -1) != LUA_TSTRING)
            throw failure("aliases must map strings to strings");
        std::string name(toText(L, -2));
        if (!isAliasName(name))
            throw failure("Invalid alias " + name);
        aliases[aliasKey(name)] = toText(L, -1);
    }
    return aliases;
}

} // namespace kalua::cli
