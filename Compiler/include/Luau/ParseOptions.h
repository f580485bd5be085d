#pragma once

#pragma GCC visibility push(default)

namespace Luau {

/// Accepted without effect: they serve tools that keep the syntax tree, which Kalua does not show.
struct ParseOptions {
    bool allowDeclarationSyntax = false;
    bool captureComments = false;
    bool storeCstData = false;
    bool noErrorLimit = false;
};

} // namespace Luau

#pragma GCC visibility pop
