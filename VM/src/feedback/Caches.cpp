// Emptying the caches, when what they rely on changes or dies.
#include "feedback/Caches.h"

#include <utility>

namespace kalua::vm {

namespace {

template <typename Cache, typename Key>
void emptyAll(Cache*& list, Key Cache::*key) {
    for (Cache* cache = std::exchange(list, nullptr); cache != nullptr;) {
        cache->*key = nullptr;
        Cache* next = std::exchange(cache->nextDependent, nullptr);
        cache = next != cache ? next : nullptr;
    }
}

void emptyDependents(Global& global) {
    emptyAll(cachesOf(global).dependentFields, &FieldCache::shape);
    emptyAll(cachesOf(global).dependentImports, &ImportSite::environment);
}

} // namespace

void invalidateDependents(Global& global) {
    noteChange(global);
    emptyDependents(global);
    if (global.jit != nullptr)
        global.jit->invalidateCode();
}

void invalidateWatchers(Global& global, Table* table) {
    noteChange(global);
    emptyDependents(global);
    if (global.jit != nullptr)
        global.jit->invalidateCodeWatching(table);
}

void visitSites(const Proto* proto, Visitor& visit) {
    if (proto->sites == nullptr)
        return;
    for (const TableSite& site : proto->sites->tables)
        if (site.shape != nullptr)
            visit(site.shape);
}

void forgetDeadFeedback(Global& global) {
    const Collector& collector = global.collector;
    Caches& caches = cachesOf(global);
    emptyDependents(global);
    caches.sharedLoads = {};
    caches.sharedStores = {};
    for (OperatorSite& site : caches.operatorSites) {
        collector.forgetIfDead(site.metatableLayout);
        collector.forgetIfDead(site.handler);
        collector.forgetIfDead(site.hostType);
    }
    for (CallRecord& record : caches.callRecords.all)
        for (Callee& callee : record.callees)
            if (callee.proto != nullptr && callee.proto != &global.hostProto &&
                !collector.isMarked(callee.proto))
                callee = {};
    for (const Proto* proto = global.loaded; proto != nullptr; proto = proto->nextLoaded) {
        for (FieldSite& site : proto->sites->fields) {
            // A store's next shape may die while its first lives, so simply start again.
            site.shape = nullptr;
            for (Shape*& shape : site.shapes)
                collector.forgetIfDead(shape);
            collector.forgetIfDead(site.hostType);
        }
        for (ImportSite& site : proto->sites->imports)
            collector.forgetIfDead(site.shape);
        for (CallSite& site : proto->sites->calls)
            if (site.target != &global.hostProto)
                collector.forgetIfDead(site.target);
    }
}

} // namespace kalua::vm
