#pragma once

#include "Path.h"

#include "Luau/Require.h"

#include <map>
#include <optional>
#include <string>

namespace kalua::cli {

/// A cursor on the file system, seen as the tree of modules that `require` moves through.
///
/// The module `a/b` is the file `a/b.luau` or `a/b/init.luau` (or either with `.lua`), and its
/// children lie in the folder `a/b`. A relative requirer gives relative paths, which keeps messages
/// short.
class FileTree {
public:
    void reset(const Path& requirerFile);
    luarequire_NavigateResult jumpTo(std::string absolutePath);
    luarequire_NavigateResult toParent();
    luarequire_NavigateResult toChild(const char* name);

    /// The file of the module at the cursor, if it has one.
    std::optional<Path> file() const;

    struct Config {
        luarequire_ConfigStatus status = CONFIG_ABSENT;
        Path file{};
        std::string text{};
    };
    /// Of the folder at the cursor, as it was when first asked for. Throws if it cannot be read.
    const Config& config();

private:
    Path requirerFile_;
    Path cursor_;
    std::map<Path, Config> configByFolder_;
};

/// The file that holds `module`, if it has one.
std::optional<Path> fileOfModule(const Path& module);

} // namespace kalua::cli
