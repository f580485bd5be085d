// Choosing by the shapes that a site has met.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

/// None if they are too many.
std::vector<vm::Shape*> shapesOf(const vm::FieldSite& site);
void reduceToLayouts(std::vector<vm::Shape*>& shapes);
/// Reduces the shapes to their layouts unless their classes are all stable, and tells if they are.
bool keepStable(std::vector<vm::Shape*>& shapes);
/// The search that suits the tables that the site has met.
inline Search searchFor(const vm::FieldSite& site, bool provesMissing) {
    return {site.metSlots || !site.metOpen, site.metOpen, provesMissing};
}
/// Whether all the shapes that the site has met, however many, have its name in the same slot.
inline bool hasUsualSlot(const Graph& g, const vm::FieldSite& site) {
    return g.options.addressesFieldsDirectly && g.speculation.mayAssume() && site.metOwnSlot &&
           !site.metOtherPlace;
}
/// That slot of `table`, which must have the name there. The address does not wait for the shape.
backend::Memory guardUsualSlot(Graph& g, Ssa table, const vm::FieldSite& site);

using ShapeGroup = std::span<vm::Shape* const>;

/// Where `table`, which has one of `shapes`, keeps `name`. They all have that in the same slot.
backend::Memory fieldOf(Graph& g, Ssa table, ShapeGroup shapes, const vm::String* name);
/// Calls `body` for each group of `shapes`, on the path where `actual` is in it. Any other exits.
/// Shapes that have `name` in the same slot form one group, so that no branch tells them apart.
void forEachShape(Graph& g, Ssa actual, std::vector<vm::Shape*> shapes, const vm::String* name,
                  const std::function<void(ShapeGroup)>& body);

} // namespace kalua::jit
