// The interpreter's fast paths as IR, for inline code and routines alike. Each names its twin in
// C++, and tests/jit/FastPathTests.cpp holds the two together: the IR may refuse more, but where it
// accepts, it does the same.
//
// A path hands each of its conditions to a `Require`, which goes on where that holds. It does so
// before its first effect.
#pragma once

#include "graph/VmBuilder.h"

namespace kalua::jit {

using Require = std::function<void(Ssa)>;

/// As vm::isPollDue, but any word other than 0 is true.
Ssa isPollDue(VmBuilder& ir, bool collects);
/// For a poll that is due: whether it has no credit left to be skipped on.
Ssa spendsLastCredit(VmBuilder& ir);

// As vm::writeBarrier, which can have work only if both of these hold.
Ssa isClean(VmBuilder& ir, Ssa owner);
Ssa mayBeObject(VmBuilder& ir, Ssa bits);

/// As vm::metamethod giving nil, but also refuses a metatable that has had it and lost it.
void requireNoMetamethod(VmBuilder& ir, Ssa table, vm::Metamethod method, const Require& require);

// Fields.

/// A word of a FieldCache or an ImportSite.
Ssa cached(VmBuilder& ir, Ssa cache, int32_t field);
/// As vm::sharedLoadOf. Requires that cache to be for `name`.
Ssa requireSharedLoad(VmBuilder& ir, Ssa shape, Ssa name, const Require& require);
/// As FieldCache::load, if the cache is for `shape`, which is the table's.
backend::Memory requireCachedField(VmBuilder& ir, Ssa table, Ssa shape, Ssa cache,
                                   backend::AliasClass alias, const Require& require);
/// Whether a loaded value is the answer; see `FieldCache::retryOn`.
Ssa isFinal(VmBuilder& ir, Ssa value, Ssa cache);
/// As HashPart::entries, for an entry that is in use. `hash` may be null. Gives the index for
/// `keyAt` and `valueAt`.
Ssa requireHashEntry(VmBuilder& ir, Ssa hash, Ssa entry, const Require& require);
backend::Memory keyAt(Ssa hash, Ssa index, backend::AliasClass alias);
backend::Memory valueAt(Ssa hash, Ssa index, backend::AliasClass alias);

/// Where a search looks for a name, and whether it is worth the code to show that it is missing.
struct Search {
    bool inSlots;
    bool inHash;
    bool provesMissing;
};
/// As vm::findName, but it refuses after two probes of a part. It calls `found` where it has
/// the name, and with `provesMissing` goes on where the table lacks it.
void searchName(VmBuilder& ir, Ssa table, Ssa name, Search search, backend::AliasClass alias,
                const std::function<void(const backend::Memory&)>& found, const Require& require);
/// As HashPart::findByBits, for a key that is no string, and otherwise like `searchName`.
void searchHash(VmBuilder& ir, Ssa table, Ssa key, bool goesOn,
                const std::function<void(const backend::Memory&)>& found, const Require& require);
/// As the interpreter's GetImport.
backend::Memory requireCachedImport(VmBuilder& ir, Ssa site, Ssa environment,
                                    const Require& require);
/// For a new key. `fits` gives the test of its slot against the table's capacity, an I32.
void requireRoomForKey(VmBuilder& ir, Ssa table, const std::function<Ssa(Ssa)>& fits,
                       const Require& require);
/// As vm::storeCached, but for the store itself and its barrier. `requireNoHandler` must rule out
/// a `__newindex`.
backend::Memory prepareCachedStore(VmBuilder& ir, Ssa table, Ssa cache, backend::AliasClass alias,
                                   const std::function<void()>& requireNoHandler,
                                   const Require& require);

// Items.

/// The I64 that a float equals.
Ssa requireWhole(VmBuilder& ir, Ssa number, const Require& require);
/// As vm::rawGetItem, within the array part.
backend::Memory requireItem(VmBuilder& ir, Ssa table, Ssa index, const Require& require);
/// As vm::canAppend; then moves the end of the array past `end`.
void extendArray(VmBuilder& ir, Ssa table, Ssa end, const Operand& item, const Require& require);
/// As vm::rawLength.
Ssa requireLength(VmBuilder& ir, Ssa table, const Require& require);

/// As vm::equal: requires that `value`, which is no number, equals only what has its bits.
void requireIdentity(VmBuilder& ir, const Operand& value, bool mayHaveHandler,
                     const Require& require);

} // namespace kalua::jit
