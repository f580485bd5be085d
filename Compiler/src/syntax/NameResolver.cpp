#include "syntax/NameResolver.h"

namespace kalua::vm::syntax {

void NameResolver::closeScope(size_t outerSize) {
    for (; scope_.size() > outerSize; scope_.pop_back())
        visible_[scope_.back()->name] = scope_.back()->shadowed;
}

void NameResolver::declare(Variable* variable) {
    variable->functionDepth = function_.depth;
    variable->isInLoop = function_.loop != nullptr;
    variable->shadowed = std::exchange(visible_[variable->name], variable);
    scope_.push_back(variable);
}

const Expression* NameResolver::resolve(std::string_view name, Position position) {
    const auto found = visible_.find(name);
    if (found == visible_.end() || !found->second) {
        chunk_.mentionsEnvironments |= name == "getfenv" || name == "setfenv";
        return tree_.make<Global>(position, name);
    }
    Variable* variable = found->second;
    if (variable->functionDepth < typeFunctionDepth_)
        fail(position, {"Type function cannot reference outer local '", name, "'"});
    if (variable->skippedAtLine != 0)
        fail(position, {"Local ", name, " used in the repeat..until condition is undefined",
                        " because continue statement on line ",
                        std::to_string(variable->skippedAtLine), " jumps over it"});
    return variable->isExportField ? exportedField(name, position) : use(variable, position);
}

const Expression* NameResolver::use(Variable* variable, Position position) {
    variable->isCaptured |= variable->functionDepth != function_.depth;
    ++variable->escapes;
    return tree_.make<Local>(position, variable);
}

void NameResolver::noteAssignment(const Expression* target) {
    if (const auto* local = target->tryAs<Local>()) {
        if (local->variable->isConst)
            fail(target->position,
                 {"Variable '", local->variable->name, "' is constant and may not be reassigned"});
        local->variable->isAssigned = true;
    } else if (const auto* global = target->tryAs<Global>()) {
        chunk_.assignedGlobals.insert(global->name);
    } else if (const auto* index = target->tryAs<Index>()) {
        if (const auto* table = ungrouped(*index->object).tryAs<Local>())
            ++table->variable->escapes;
        const auto* object = index->object->tryAs<Local>();
        if (object ? object->variable->functionDepth == function_.depth
                   : index->object->kind == ExpressionKind::Global)
            chunk_.stores.push_back(index);
    } else {
        fail(target->position, {"Assigned expression must be a variable or a field"});
    }
}

void NameResolver::noteContinue(int32_t line) {
    if (function_.loop->firstContinueLine == 0)
        *function_.loop = {line, chunk_.variables.size()};
}

void NameResolver::markSkipped(size_t outerSize, const Loop& loop) {
    for (size_t i = outerSize; i < scope_.size(); ++i)
        if (scope_[i]->id >= loop.firstSkippedVariable)
            scope_[i]->skippedAtLine = loop.firstContinueLine;
}

const Expression* NameResolver::exportedField(std::string_view name, Position position) {
    const Expression* table = use(exportTable_, position);
    return tree_.make<Index>(position, table, tree_.makeLiteral(position, name));
}

} // namespace kalua::vm::syntax
