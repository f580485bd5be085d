// Paths move through a tree of modules, not of files: `./x` is a sibling of the requiring module
// and `@self/x` its child, however the host stores them.
//
// An alias is looked for in the configurations above the requirer, the nearest first, and its value
// is followed from the node of that configuration. So the cursor never has to go back.
#include "Navigation.h"

#include "Aliases.h"
#include "Cache.h"
#include "Text.h"

#include "lualib.h"

namespace kalua::require {

namespace {

constexpr int kDefaultTimeLimit = 2000;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool isRelative(std::string_view path) {
    return path.starts_with("./") || path.starts_with("../");
}

/// Removes the first component from `path`, and gives it.
std::string_view takeComponent(std::string_view& path) {
    const std::string_view first = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(first.size() + 1, path.size()));
    return first;
}

/// An alias that is being followed.
struct Alias {
    std::string_view name;       ///< a zero byte follows it
    const Alias* user = nullptr; ///< the one whose value named it
    int neighbours = 0;          ///< the index of the aliases beside `user`, or 0
};

class Navigator {
public:
    Navigator(lua_State* thread, const Host& host)
        : L(thread), host_(host), callbacks_(host.callbacks) {}

    void follow(const char* requirer) {
        std::string_view path = pushWithForwardSlashes(L, lua_tostring(L, 1));
        if (!isRelative(path) && !path.starts_with('@'))
            refuse(L, {"require path must start with a valid prefix: ./, ../, or @"});
        check(callbacks_.reset(L, host_.context, requirer),
              {"could not reset to requiring context"});

        if (isRelative(path))
            toParent({});
        else if (const std::string_view name = takeAlias(path); name != "self")
            toAlias({name});
        walk(path);
    }

private:
    void check(luarequire_NavigateResult result, Pieces failure) const {
        if (result != NAVIGATE_SUCCESS)
            refuse(L, {pushJoined(L, failure), result == NAVIGATE_AMBIGUOUS ? " (ambiguous)" : ""});
    }

    std::string_view takeAlias(std::string_view& path) const {
        return pushLowerCase(L, takeComponent(path).substr(1));
    }

    /// `from` is the component that led to the cursor, if any did.
    void toParent(std::string_view from) const {
        const luarequire_NavigateResult result = callbacks_.to_parent(L, host_.context);
        if (from.empty())
            check(result, {"could not get parent of requiring context"});
        else
            check(result, {"could not get parent of component \"", from, "\""});
    }

    void walk(std::string_view path) const {
        for (std::string_view previous; !path.empty();) {
            const std::string_view component = takeComponent(path);
            if (component.empty() || component == ".")
                continue;
            if (component == "..") {
                toParent(previous);
            } else {
                check(callbacks_.to_child(L, host_.context, pushText(L, component).data()),
                      {"could not resolve child component \"", component, "\""});
                lua_pop(L, 1);
            }
            previous = component;
        }
    }

    void toAlias(const Alias& alias) const {
        // The host's callbacks get their usual room. This also bounds a chain of aliases.
        luaL_checkstack(L, 2 * LUA_MINSTACK, "aliases");
        if (toHostsAlias(callbacks_.to_alias_override, alias))
            return;
        rejectCycle(alias);

        if (alias.neighbours != 0 && toAliasAmong(alias.neighbours, alias))
            return;
        while (climb(alias))
            if (toConfiguredAlias(alias))
                return;
        if (!toHostsAlias(callbacks_.to_alias_fallback, alias))
            refuse(L, {"@", alias.name, " is not a valid alias"});
    }

    bool toHostsAlias(decltype(luarequire_Configuration::to_alias_override) callback,
                      const Alias& alias) const {
        const luarequire_NavigateResult result = callback != nullptr
                                                     ? callback(L, host_.context, alias.name.data())
                                                     : NAVIGATE_NOT_FOUND;
        if (result == NAVIGATE_NOT_FOUND)
            return false;
        check(result, {"@", alias.name, " is not a valid alias"});
        return true;
    }

    void rejectCycle(const Alias& alias) const {
        const Alias* first = alias.user;
        while (first != nullptr && first->name != alias.name)
            first = first->user;
        if (first == nullptr)
            return;

        std::string_view cycle = pushJoined(L, {"@", alias.name});
        for (const Alias* link = alias.user; link != first->user; link = link->user) {
            cycle = pushJoined(L, {"@", link->name, " -> ", cycle});
            lua_remove(L, -2);
        }
        refuse(L, {"detected alias cycle (", cycle, ")"});
    }

    /// Gives false at the root.
    bool climb(const Alias& alias) const {
        const luarequire_NavigateResult result = callbacks_.to_parent(L, host_.context);
        if (result == NAVIGATE_NOT_FOUND)
            return false;
        check(result, {"could not navigate up the ancestry chain during search for alias \"",
                       alias.name, "\""});
        return true;
    }

    /// Gives false if no configuration at the cursor has the alias.
    bool toConfiguredAlias(const Alias& alias) const {
        const luarequire_ConfigStatus status = callbacks_.get_config_status(L, host_.context);
        if (status == CONFIG_ABSENT)
            return false;
        if (status == CONFIG_AMBIGUOUS)
            refuse(L,
                   {"could not resolve alias \"", alias.name, "\" (ambiguous configuration file)"});

        if (callbacks_.get_alias != nullptr) {
            if (!host_.pushWritten(L, callbacks_.get_alias, alias.name.data()))
                refuse(L, {"could not resolve alias \"", alias.name, "\""});
            toValue(alias, 0);
            return true;
        }

        const int top = lua_gettop(L);
        if (!host_.pushWritten<Host::kLongText>(L, callbacks_.get_config))
            refuse(L, {"could not get configuration file contents to resolve alias \"", alias.name,
                       "\""});
        pushAliases(textAt(L, -1), status == CONFIG_PRESENT_LUAU);
        const bool isFound = toAliasAmong(lua_gettop(L), alias);
        lua_settop(L, top);
        return isFound;
    }

    /// Leaves them on top of other values.
    void pushAliases(std::string_view text, bool isScript) const {
        if (text.starts_with(kByteOrderMark))
            text.remove_prefix(kByteOrderMark.size());
        if (isScript && pushResultOfScript(L, text))
            return;

        if (host_.configName == nullptr || !host_.pushWritten(L, host_.configName))
            lua_pushstring(L, isScript ? ".config.luau" : ".luaurc");
        const std::string_view file = textAt(L, -1);
        if (!isScript)
            return pushAliasesOfLuaurc(L, text, file);

        const auto timeLimit = callbacks_.get_luau_config_timeout;
        pushAliasesOfScript(L, text, file,
                            timeLimit != nullptr ? timeLimit(L, host_.context) : kDefaultTimeLimit);
        keepResultOfScript(L, text);
    }

    bool toAliasAmong(int aliases, const Alias& alias) const {
        if (lua_rawgetfield(L, aliases, alias.name.data()) == LUA_TNIL)
            return false;
        toValue(alias, aliases);
        return true;
    }

    /// Follows the alias's value, which is on top of the stack.
    void toValue(const Alias& alias, int neighbours) const {
        const char* value = lua_tostring(L, -1);
        std::string_view path = pushWithForwardSlashes(L, value);
        if (path.starts_with('@'))
            toAlias({takeAlias(path), &alias, neighbours});
        else if (!isRelative(path))
            return check(callbacks_.jump_to_alias(L, host_.context, value),
                         {"could not jump to alias \"", value, "\""});
        walk(path);
    }

    lua_State* L;
    const Host& host_;
    const luarequire_Configuration& callbacks_;
};

} // namespace

void navigate(lua_State* L, const Host& host, const char* requirer) {
    const int top = lua_gettop(L);
    Navigator(L, host).follow(requirer);
    lua_settop(L, top);
}

} // namespace kalua::require
