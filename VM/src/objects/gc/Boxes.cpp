// Reclaiming boxes alone. A host may push any number of vectors without a call that collects, and
// may meanwhile use objects that nothing refers to any more. So this does not trace: a box lives if
// any object at all has it. The collector's marks are left alone, and it works in any phase.
#include "objects/gc/References.h"

#include <algorithm>

namespace kalua::vm {

namespace {

constexpr size_t kFewestBytes = size_t{1} << 20;
/// When memory is short, the share of the heap to allocate between two walks of it.
constexpr size_t kStarvedShare = 64;

static_assert(sizeClassOf(sizeof(IntegerBox)) == 0 && sizeClassOf(sizeof(LightBox)) == 0);

struct BoxMarker {
    void operator()(Object* object) const {
        if (isBox(object))
            object->small = 1;
    }
    void operator()(Value value) const {
        if (value.isVector() || value.has(Tag::Other))
            (*this)(value.asObject());
    }
};

} // namespace

void Collector::reclaimBoxes() {
    Heap& heap = global_.heap;
    const size_t enough = heap.isStarved() ? heap.usedBytes / kStarvedShare
                                           : std::max(heap.usedBytes / 2, kFewestBytes);
    if (heap.allocatedBytes - boxesReclaimedAt_ < enough || !mayRun() || heap.mayHoldFragments())
        return;
    BoxMarker marker;
    visitRoots(global_, marker);
    visitCodeConstants(global_, marker);
    heap.forEachIntactObject(markBit, [&](Object* object) { visitReferences(object, marker); });
    for (size_t sizeClass = 0; sizeClass <= sizeClassOf(sizeof(Vector)); ++sizeClass)
        heap.sweepBoxes(global_, sizeClass);
    boxesReclaimedAt_ = heap.allocatedBytes;
}

} // namespace kalua::vm
