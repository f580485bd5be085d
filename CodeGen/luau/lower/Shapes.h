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
/// Where `table`, which has `shape`, keeps `name`. That must be among its keys.
backend::Memory fieldOf(Graph& g, Ssa table, vm::Shape* shape, const vm::String* name);
/// Calls `body` for each of `shapes` on the path where `actual` is that one. Any other exits.
void forEachShape(Graph& g, Ssa actual, std::span<vm::Shape* const> shapes,
                  const std::function<void(vm::Shape*)>& body);

} // namespace kalua::jit
