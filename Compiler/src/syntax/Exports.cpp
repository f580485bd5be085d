#include "syntax/Exports.h"

namespace kalua::vm::syntax {

void Exports::noteValue(Position position) {
    chunk_.usesExport = true;
    refuseExportWithReturn(position);
}

void Exports::noteMainReturn(Position position) {
    mainReturns_ = true;
    refuseExportWithReturn(position);
}

void Exports::refuseExportWithReturn(Position position) const {
    if (chunk_.usesExport && mainReturns_)
        fail(position,
             {"Exporting values is not compatible with top-level return (export/return conflict)"});
}

void Exports::add(const Declaration* declaration, bool isMutable, Statements& out) {
    const Position start = declaration->position;
    std::vector<const Expression*> fields;
    std::vector<const Expression*> variables;
    for (Variable* variable : declaration->variables) {
        if (!exportedNames_.insert(variable->name).second)
            fail(variable->position, {"Duplicate exported identifier '", variable->name, "'"});
        variable->isExported = true;
        variable->isExportedFunction = declaration->isRecursive;
        variable->isExportField = isMutable;
        variables.push_back(names_.use(variable, start));
        fields.push_back(names_.exportedField(variable->name, start));
        names_.noteAssignment(fields.back());
    }
    if (!isMutable)
        out.push_back(declaration);
    out.push_back(tree_.make<Assignment>(start, tree_.list(fields),
                                         isMutable ? declaration->values : tree_.list(variables),
                                         isMutable));
}

// A module that exports only types, and returns nothing itself, gives an empty table.
void Exports::finish(Statements& body, Position end) {
    chunk_.usesExport |= exportsTypes_ && !mainReturns_;
    if (!chunk_.usesExport)
        return;
    Variable* table = names_.exportTable();
    table->initializer = tree_.make<Table>({}, std::span<const Table::Entry>{});
    body.insert(body.begin(),
                uncounted(tree_.make<Declaration>({}, tree_.listOf(table),
                                                  tree_.listOf(table->initializer), false)));

    const Expression* library = tree_.make<Global>(end, "table");
    const Expression* freeze =
        tree_.make<Index>(end, library, tree_.makeLiteral(end, std::string_view("freeze")));
    const Expression* frozen =
        tree_.make<Call>(end, freeze, "", tree_.listOf(names_.use(table, end)));
    body.push_back(uncounted(tree_.make<Return>(end, tree_.listOf(frozen))));
}

} // namespace kalua::vm::syntax
