#include "feedback/TableSites.h"

#include "feedback/Caches.h"

#include <utility>

namespace kalua::vm {

namespace {

/// Sites learn only small sizes: a large table amortizes its own growth.
constexpr uint32_t kMaxLearnedItems = 64;

// Not whether there is a hash part: that has a nominal size, which shows in lengths.
void learn(TableSite& site) {
    const Table* sample = std::exchange(site.sample, nullptr);
    if (sample == nullptr)
        return;
    site.fields = std::max(site.fields, sample->shape->count);
    // Lengths vary more than fields do, so it takes two samples to raise the guess.
    const uint32_t items = std::min(sample->lastItem(), kMaxLearnedItems);
    site.items = std::max(site.items, std::min(items, std::exchange(site.lastItems, items)));
}

} // namespace

void sampleSite(lua_State* L, TableSite& site, Table* table, uint32_t givenItems) {
    Global& global = *L->global;
    learn(site);
    if (++site.made < kSampledTables) {
        site.sample = table;
        if (site.nextSampled == nullptr) {
            site.nextSampled =
                cachesOf(global).sampledSites != nullptr ? cachesOf(global).sampledSites : &site;
            cachesOf(global).sampledSites = &site;
        }
    } else if (site.items == givenItems && site.pairs == 0 &&
               (givenItems == 0 || site.fields == 0)) {
        site.fields = std::min(site.fields + site.fields % 2, Shape::kMaxKeys);
        const size_t bytes = tableBytes(site.fields, givenItems != 0 ? givenItems + 1 : 0);
        site.freeList = &global.heap.freeCells[sizeClassOf(bytes)];
    }
}

void learnFromSamples(Global& global) {
    for (TableSite* site = std::exchange(cachesOf(global).sampledSites, nullptr);
         site != nullptr;) {
        learn(*site);
        TableSite* next = std::exchange(site->nextSampled, nullptr);
        site = next != site ? next : nullptr;
    }
}

} // namespace kalua::vm
