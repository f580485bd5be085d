// A .luaurc is JSON without numbers, but with `//` comments, single quotes and trailing commas.
#include "Aliases.h"
#include "Text.h"

#include "lualib.h"

namespace kalua::require {

namespace {

class LuaurcParser {
public:
    LuaurcParser(lua_State* thread, std::string_view text, std::string_view file)
        : L(thread), text_(text), file_(file) {}

    void pushAliases() {
        lua_newtable(L);
        object([&](std::string_view key) {
            if (key != "aliases")
                return skipValue(0); // the rest is for the type checker and the linter
            object([&](std::string_view name) {
                if (!isAliasName(name))
                    fail({"Invalid alias ", name});
                pushLowerCase(L, name);
                pushUnescaped(string());
                lua_rawset(L, -3);
            });
        });
        skipSpace();
        if (position_ != text_.size())
            fail({"Expected the end of the file"});
    }

private:
    static constexpr int kMaxDepth = 100;

    [[noreturn]] void fail(Pieces problem) const {
        const int line = 1 + int(std::ranges::count(text_.substr(0, position_), '\n'));
        refuse(L, {file_, lua_pushfstring(L, ":%d: ", line), pushJoined(L, problem)});
    }

    void skipSpace() {
        for (;;) {
            position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
            if (!text_.substr(position_).starts_with("//"))
                return;
            position_ = text_.find('\n', position_);
        }
    }

    bool isAt(std::string_view token) {
        skipSpace();
        return text_.substr(position_).starts_with(token);
    }

    bool accept(std::string_view token) {
        if (!isAt(token))
            return false;
        position_ += token.size();
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token))
            fail({"Expected '", token, "'"});
    }

    /// What stands between the quotes.
    std::string_view string() {
        if (!accept("\"") && !accept("'"))
            fail({"Expected a string"});
        const size_t start = position_;
        for (; position_ < text_.size() && text_[position_] != '\n'; ++position_) {
            if (text_[position_] == text_[start - 1])
                return text_.substr(start, position_++ - start);
            if (text_[position_] == '\\' && position_ + 1 < text_.size())
                ++position_;
        }
        fail({"Unfinished string"});
    }

    /// A backslash before anything but a slash or a quote stays, as part of a Windows path.
    void pushUnescaped(std::string_view text) const {
        constexpr std::string_view escaped = "\\/\"'";
        luaL_Strbuf result;
        luaL_buffinit(L, &result);
        for (size_t i = 0; i < text.size(); ++i) {
            if (text[i] == '\\' && escaped.find(text[i + 1]) != std::string_view::npos)
                ++i;
            luaL_addchar(&result, text[i]);
        }
        luaL_pushresult(&result);
    }

    template <typename ReadItem>
    void items(std::string_view open, std::string_view close, const ReadItem& readItem) {
        expect(open);
        while (!accept(close)) {
            readItem();
            if (!isAt(close))
                expect(",");
        }
    }

    template <typename ReadValue>
    void object(const ReadValue& readValue) {
        const auto readMember = [&] {
            const std::string_view key = string();
            expect(":");
            readValue(key);
        };
        items("{", "}", readMember);
    }

    void skipValue(int depth) {
        if (depth > kMaxDepth)
            fail({"Values are nested too deeply"});
        if (isAt("{"))
            object([&](std::string_view) { skipValue(depth + 1); });
        else if (isAt("["))
            items("[", "]", [&] { skipValue(depth + 1); });
        else if (!accept("true") && !accept("false"))
            string();
    }

    lua_State* L;
    std::string_view text_;
    std::string_view file_;
    size_t position_ = 0;
};

} // namespace

void pushAliasesOfLuaurc(lua_State* L, std::string_view text, std::string_view file) {
    LuaurcParser(L, text, file).pushAliases();
}

} // namespace kalua::require
