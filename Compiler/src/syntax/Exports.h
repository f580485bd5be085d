// Exported values are fields of a hidden table, which the module freezes and returns. A constant or
// a function is also an ordinary variable. An `export local` is only the field, so that assigning
// it changes what the module exports, and fails once the module has returned.
#pragma once

#include "syntax/NameResolver.h"

namespace kalua::vm::syntax {

class Exports {
public:
    Exports(Chunk& chunk, TreeBuilder& tree, NameResolver& names)
        : chunk_(chunk), tree_(tree), names_(names) {}

    void noteType() { exportsTypes_ = true; }
    // A module cannot both export a value and return, so the later of these two fails.
    void noteValue(Position position);
    void noteMainReturn(Position position);

    /// Appends the statements that an exported declaration stands for.
    void add(const Declaration* declaration, bool isMutable, Statements& out);
    /// Has the main function make the table and return it, if the module exports anything.
    void finish(Statements& body, Position end);

private:
    void refuseExportWithReturn(Position position) const;

    Chunk& chunk_;
    TreeBuilder& tree_;
    NameResolver& names_;
    std::unordered_set<std::string_view> exportedNames_;
    bool exportsTypes_ = false;
    bool mainReturns_ = false;
};

} // namespace kalua::vm::syntax
