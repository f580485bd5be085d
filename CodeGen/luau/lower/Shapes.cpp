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

backend::Memory guardUsualSlot(Graph& g, Ssa table, const vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const auto require = [&](Ssa condition) { g.exits.guard(condition, Reason::Shape); };
    const Ssa shape = ir.shapeOf(table);
    const int32_t place = site.usualSlot * kSlotBytes;
    require(ir.holdsFor(Condition::Above, ir.fixed(Type::I32, shape, offset::kKeyCount),
                        site.usualSlot));
    const Ssa key = ir.fixed(Type::I64, ir.fixed(Type::I64, shape, offset::kKeyList),
                             int32_t{sizeof(vm::KeyList)} + place);
    require(ir.equal(key, ir.tagged(vm::Value::of(site.name))));
    ++g.applied.usualSlots;
    return {ir.slotsOf(table), place, alias::field(site.name)};
}

backend::Memory fieldOf(Graph& g, Ssa table, ShapeGroup shapes, const vm::String* name) {
    const int32_t place = shapes[0]->find(name) * kSlotBytes;
    if (!g.speculation.assumesInlineSlots() || std::ranges::any_of(shapes, vm::mayBeOutgrown)) {
        ++g.applied.indirectFields;
        return {g.ir.slotsOf(table), place, alias::field(name)};
    }
    for (const vm::Shape* shape : shapes)
        g.exits.assume({.kind = Assumption::Kind::InlineSlots, .layout = shape->layout});
    ++g.applied.directFields;
    return {table, int32_t{sizeof(vm::Table)} + place, alias::field(name)};
}

void forEachShape(Graph& g, Ssa actual, std::vector<vm::Shape*> shapes, const vm::String* name,
                  const std::function<void(ShapeGroup)>& body) {
    VmBuilder& ir = g.ir;
    g.exits.takeSnapshot();
    for (auto first = shapes.begin(); first != shapes.end();) {
        const int slot = (*first)->find(name);
        const auto last =
            std::stable_partition(first + 1, shapes.end(), [&](const vm::Shape* shape) {
                return slot >= 0 && shape->find(name) == slot;
            });
        const ShapeGroup group(first, last);
        // Once, where it serves all the paths and what follows them.
        if (first == shapes.begin() && last != shapes.end() && g.speculation.assumesInlineSlots())
            g.exits.checkValidity();
        Ssa isAmong = ir.equal(actual, ir.reference(group[0]));
        for (vm::Shape* shape : group.subspan(1))
            isAmong = ir.binary(Op::Or, isAmong, ir.equal(actual, ir.reference(shape)));
        BlockId other;
        if (last != shapes.end())
            other = ir.split(isAmong);
        else
            g.exits.guard(isAmong, Reason::Shape);
        body(group);
        if (other.valid())
            ir.setBlock(other);
        first = last;
    }
}

} // namespace kalua::jit
