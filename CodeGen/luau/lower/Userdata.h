// Fields, methods and operators of userdata. Where a site has met one metatable, the code checks
// for that, and has its metamethod compiled in. Each function gives nothing, or false, if it
// cannot.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

std::optional<Operand> loadFromUserdata(Graph& g, const Operand& object, const vm::FieldSite& site,
                                        bool isMethod);
bool storeInUserdata(Graph& g, const Operand& object, const vm::FieldSite& site,
                     const Operand& value);
std::optional<Operand> applyHostOperator(Graph& g, vm::Metamethod method, const Operand& a,
                                         const Operand& b);

/// Whether a table is unlikely there.
inline bool metOnlyOtherTypes(const vm::FieldSite& site) {
    return site.metOtherType && site.shapes[0] == nullptr && !site.metString && !site.metVector;
}

} // namespace kalua::jit
