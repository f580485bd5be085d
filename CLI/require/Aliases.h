// The aliases that a folder's .luaurc or .config.luau defines.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace kalua::cli {

/// From a name, in lower case and without its `@`, to the path that it stands for.
using Aliases = std::map<std::string, std::string>;

/// Both throw `std::runtime_error` if the file is not valid.
Aliases readLuaurc(const std::filesystem::path& path);
Aliases readConfigScript(const std::filesystem::path& path);

/// Aliases ignore case.
std::string aliasKey(std::string name);

} // namespace kalua::cli
