#pragma once

#include "require/Resolver.h"

#include "lua.h"

#include <functional>
#include <string_view>

namespace kalua::cli {

/// The `require` function, and the modules that it has loaded into one state.
///
/// A module runs once, on a thread and in globals of its own. Modules that `export` may require
/// each other in a cycle: each has a placeholder table from the start, which is handed out in its
/// stead and receives its exports when it ends. Any other module in a cycle runs again.
class Modules {
public:
    /// Pushes the function and returns true, or pushes the message and returns false.
    using Loader =
        std::function<bool(lua_State*, std::string_view source, const std::string& name)>;

    explicit Modules(Loader load) : load_(std::move(load)) {}

    /// The function refers to this object, which must outlive its calls.
    void pushRequire(lua_State* L);

private:
    struct ModuleRun {
        std::string key; ///< the absolute path
        std::string name;
        bool exports = false;
    };

    static int require(lua_State* L);
    void run(lua_State* L, const std::filesystem::path& file, const std::string& key);
    void rejectEndlessCycle(lua_State* L, const ModuleRun& next) const;

    Loader load_;
    Resolver resolver_;
    std::vector<ModuleRun> running_;
};

} // namespace kalua::cli
