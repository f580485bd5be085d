// What all the sites of a state share.
#pragma once

#include "feedback/CallRecords.h"

namespace kalua::vm {

/// The metamethod that an instruction last called.
struct OperatorSite {
    int32_t protoId;
    int32_t instruction;
    Shape* metatableLayout; ///< weak, as is the handler
    Proto* handler;
    Table* hostType; ///< in place of those two, the metatable of a userdata; weak
    bool isOnRight;
};

struct Caches {
    static constexpr size_t kSharedLoads = 1024;

    /// Few instructions call a metamethod, so these are found by hashing rather than kept in line.
    std::array<OperatorSite, 256> operatorSites{};
    CallRecords callRecords;
    /// The caches that rely on watched tables.
    FieldCache* dependentFields = nullptr;
    ImportSite* dependentImports = nullptr;
    TableSite* sampledSites = nullptr;
    /// Whether a table site may raise its sizes after they have settled.
    bool growsTableSites = true;
    uint64_t tableRevisions = 0;
    /// Loads and stores that some site has looked up before; see FieldCaches.h.
    std::array<FieldCache, kSharedLoads> sharedLoads{};
    std::array<FieldCache, kSharedLoads / 4> sharedStores{};

    /// It may be another instruction's.
    OperatorSite& operatorSiteOf(const Proto* proto, int instruction) {
        return operatorSites[static_cast<size_t>(proto->id * 37 + instruction) %
                             operatorSites.size()];
    }
};

struct GlobalWithCaches : Global {
    Caches caches;
};

inline Caches& cachesOf(Global& global) {
    return static_cast<GlobalWithCaches&>(global).caches;
}

/// Puts a cache on the list of those that an invalidation empties. The last of a list links
/// to itself, so that null can mean "on no list".
template <typename Cache>
void enlist(Cache*& list, Cache& cache) {
    if (cache.nextDependent != nullptr)
        return;
    cache.nextDependent = list != nullptr ? list : &cache;
    list = &cache;
}

} // namespace kalua::vm
