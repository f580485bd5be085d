#pragma once

#include "Chunk.h"
#include "Path.h"
#include "require/FileTree.h"

#include <functional>
#include <vector>

namespace kalua::cli {

/// The command's side of `require`: the library's callbacks, on files.
///
/// A module runs on a thread and in globals of its own. Modules that `export` get placeholders, and
/// so may require each other. Any other module in a cycle runs again.
class Modules {
public:
    /// Pushes the function and returns true, or pushes the message and returns false.
    using Loader = std::function<bool(lua_State*, const Chunk&)>;

    explicit Modules(Loader load) : load_(std::move(load)) {}

    /// The function refers to this object, which must outlive its calls.
    void pushRequire(lua_State* L);

private:
    struct ModuleRun {
        std::string key;
        std::string name;
        bool exports = false;
    };

    static void declareNavigation(luarequire_Configuration& callbacks);
    static void declareModules(luarequire_Configuration& callbacks);
    static void declareConfigs(luarequire_Configuration& callbacks);
    static Modules& of(void* context) { return *static_cast<Modules*>(context); }

    void run(lua_State* L, const Path& file);
    void rejectEndlessCycle(lua_State* L, const ModuleRun& next) const;

    Loader load_;
    FileTree tree_;
    Path found_; ///< the file at which the cursor has stopped
    std::vector<ModuleRun> running_;
};

} // namespace kalua::cli
