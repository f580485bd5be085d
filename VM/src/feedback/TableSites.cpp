#include "feedback/TableSites.h"

#include "feedback/Caches.h"

#include <utility>

namespace kalua::vm {

namespace {

/// Sites learn only small sizes: a large table amortizes its own growth.
constexpr uint32_t kMaxLearnedItems = 64;

constexpr uint32_t kSamplesWithSpareRoom = 3;
constexpr uint8_t kMostWaste = 8;
/// New sizes cost a compilation, which it takes thousands of tables to repay.
constexpr uint8_t kMostShortage = 32;
/// So that a site whose tables vary does not go back and forth for ever.
constexpr uint8_t kMostRevisionsToGrow = 4;

size_t bytesWith(uint32_t fields, uint32_t items) {
    return tableBytes(fields, items != 0 ? items + 1 : 0);
}

bool isWasteful(const TableSite& site, uint32_t fields, uint32_t items) {
    return bytesWith(site.fields, site.items) > 2 * bytesWith(fields, items);
}

bool mayShrink(const TableSite& site) {
    return isWasteful(site, site.shape->count, site.leastItems);
}

// Not whether there is a hash part: that has a nominal size, which shows in lengths.
void learn(TableSite& site, const Table* sample) {
    site.fields = std::max(site.fields, sample->shape->count);
    // Lengths vary more than fields do, so it takes two samples to raise the guess.
    const uint32_t items = std::min(sample->lastItem(), kMaxLearnedItems);
    site.items = std::max(site.items, std::min(items, std::exchange(site.lastItems, items)));
}

void noteRevision(Caches& caches, TableSite& site, bool hasShrunk) {
    ++caches.tableRevisions;
    site.hasShrunk = hasShrunk;
    site.freeList = &kNoCells;
    site.waste = site.shortage = 0;
    ++site.revisions;
}

bool hasOutgrown(const TableSite& site, Table* sample) {
    return (sample->slots != sample->inlineSlots() && sample->shape->count > site.fields) ||
           (site.items < Table::kMaxInlineItems && sample->lastItem() > site.items &&
            sample->lastItem() <= kMaxLearnedItems);
}

void relearn(Caches& caches, TableSite& site, Table* sample) {
    if (!hasOutgrown(site, sample)) {
        site.shortage -= site.shortage != 0 ? 1 : 0;
        return;
    }
    site.shortage += 2;
    if (site.shortage < kMostShortage) {
        site.lastItems = std::min(sample->lastItem(), kMaxLearnedItems);
        return;
    }
    learn(site, sample);
    noteRevision(caches, site, false);
}

void unlearn(Caches& caches, TableSite& site, const Table* sample) {
    const uint32_t fields = std::min(sample->shape->count, site.fields);
    const uint32_t items = std::clamp(sample->lastItem(), site.leastItems, site.items);
    if (!isWasteful(site, fields, items)) {
        site.waste -= site.waste != 0 ? 1 : 0;
    } else if (++site.waste == kMostWaste) {
        site.fields = fields;
        site.items = items;
        noteRevision(caches, site, true);
    }
}

void lookAtSample(Caches& caches, TableSite& site, bool isLate) {
    Table* sample = std::exchange(site.sample, nullptr);
    if (sample == nullptr)
        return;
    if (!isLate)
        return learn(site, sample);
    if (caches.growsTableSites && site.revisions < kMostRevisionsToGrow)
        relearn(caches, site, sample);
    unlearn(caches, site, sample);
}

void settle(Global& global, TableSite& site, uint32_t givenItems) {
    if (site.items != givenItems || site.pairs != 0 || (givenItems != 0 && site.fields != 0))
        return;
    site.fields = std::min(site.fields + site.fields % 2, Shape::kMaxKeys);
    if (!mayShrink(site))
        site.freeList = &global.heap.freeCells[sizeClassOf(bytesWith(site.fields, givenItems))];
}

} // namespace

bool mayBeRevised(const TableSite& site) {
    return site.revisions < kMostRevisionsToGrow || mayShrink(site);
}

void sampleSite(lua_State* L, TableSite& site, Table* table, uint32_t givenItems) {
    Global& global = *L->global;
    lookAtSample(cachesOf(global), site, site.made > kSampledTables);
    if (site.made == kSampledTables)
        return settle(global, site, givenItems);
    site.made = std::min(site.made, kSampledTables);
    if (site.made == kSamplesWithSpareRoom)
        site.spareFields = 0;
    site.sample = table;
    if (site.nextSampled == nullptr) {
        TableSite*& list = cachesOf(global).sampledSites;
        site.nextSampled = list != nullptr ? list : &site;
        list = &site;
    }
}

void learnFromSamples(Global& global) {
    for (TableSite* site = std::exchange(cachesOf(global).sampledSites, nullptr);
         site != nullptr;) {
        lookAtSample(cachesOf(global), *site, site->made >= kSampledTables);
        TableSite* next = std::exchange(site->nextSampled, nullptr);
        site = next != site ? next : nullptr;
    }
}

} // namespace kalua::vm
