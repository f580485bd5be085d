// Scripts as the first programs to mutate.
#pragma once

#include "Tree.h"

#include <filesystem>

namespace mutation {

std::string readFile(const std::filesystem::path& path);

/// Reads a script, or all those under a folder, and cuts each into small programs. A script's
/// modules become part of it, and its assertions print in place of raising errors.
std::vector<Node> readSeeds(const std::filesystem::path& path);

/// The statements of `block` from `first` up to `end`, after the earlier ones that they rely on.
Node slice(const Node& block, size_t first, size_t end);

} // namespace mutation
