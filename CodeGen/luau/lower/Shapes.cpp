#include "lower/Shapes.h"

namespace kalua::jit {

std::vector<vm::Shape*> shapesOf(const vm::FieldSite& site) {
    std::vector<vm::Shape*> shapes;
    if (!site.metMoreShapes)
        std::ranges::copy_if(site.shapes, std::back_inserter(shapes),
                             [](const vm::Shape* shape) { return shape != nullptr; });
    return shapes;
}

void reduceToLayouts(std::vector<vm::Shape*>& shapes) {
    std::vector<vm::Shape*> layouts;
    for (const vm::Shape* shape : shapes)
        if (std::ranges::find(layouts, shape->layout) == layouts.end())
            layouts.push_back(shape->layout);
    shapes = std::move(layouts);
}

bool keepStable(std::vector<vm::Shape*>& shapes) {
    if (std::ranges::all_of(shapes,
                            [](const vm::Shape* shape) { return isStable(shape->inherits); }))
        return true;
    reduceToLayouts(shapes);
    return false;
}

backend::Memory fieldOf(Graph& g, Ssa table, vm::Shape* shape, const vm::String* name) {
    const int32_t place = shape->find(name) * kSlotBytes;
    if (!g.speculation.assumesInlineSlots() || vm::mayBeOutgrown(shape)) {
        ++g.applied.indirectFields;
        return {g.ir.slotsOf(table), place, alias::field(name)};
    }
    g.exits.assume({.kind = Assumption::Kind::InlineSlots, .layout = shape->layout});
    ++g.applied.directFields;
    return {table, int32_t{sizeof(vm::Table)} + place, alias::field(name)};
}

void forEachShape(Graph& g, Ssa actual, std::span<vm::Shape* const> shapes,
                  const std::function<void(vm::Shape*)>& body) {
    VmBuilder& ir = g.ir;
    g.exits.takeSnapshot();
    for (vm::Shape* shape : shapes.first(shapes.size() - 1)) {
        const BlockId other = ir.split(ir.equal(actual, ir.reference(shape)));
        body(shape);
        ir.setBlock(other);
    }
    g.exits.guard(ir.equal(actual, ir.reference(shapes.back())), Reason::Shape);
    body(shapes.back());
}

} // namespace kalua::jit
