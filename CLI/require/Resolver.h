#pragma once

#include "require/Aliases.h"

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kalua::cli {

/// Finds the file that the argument of `require` names.
///
/// Paths move through a tree of modules, not of files: the module `a/b` is the file `a/b.luau` or
/// `a/b/init.luau` (or either with `.lua`), and its children lie in the folder `a/b`. So `./x` is
/// a sibling of the requiring module and `@self/x` its child, however that module is stored.
/// A relative requirer gives a relative result, which keeps messages short.
class Resolver {
public:
    using Path = std::filesystem::path;

    /// Throws `std::runtime_error`, with the reason, if there is no such module.
    Path resolve(const Path& requirerFile, std::string request);

private:
    Path follow(const Path& folder, const std::string& request, std::vector<std::string>& chain);
    Path findAlias(Path folder, const std::string& name, std::vector<std::string>& chain);
    const Aliases& aliasesOf(const Path& folder, const std::string& wanted);

    std::map<Path, Aliases> aliasesByFolder_;
};

/// The file that holds `module`, if it has one.
std::optional<std::filesystem::path> fileOfModule(const std::filesystem::path& module);

} // namespace kalua::cli
