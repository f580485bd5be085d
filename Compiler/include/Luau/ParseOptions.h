#pragma once

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace Luau {

/// Accepted without effect: they serve tools that keep the syntax tree, which Kalua does not show.
struct ParseOptions {
    bool allowDeclarationSyntax = false;
    bool captureComments = false;
    bool storeCstData = false;
    bool noErrorLimit = false;
};

} // namespace Luau

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
