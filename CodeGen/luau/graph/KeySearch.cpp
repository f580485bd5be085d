// Looking for a key in a table of any shape, in line.
#include "graph/FastPaths.h"
#include "objects/Hashing.h"

namespace kalua::jit {

namespace {

constexpr int kProbes = 2;

/// Paths that a search sets aside, to come together later. Those that found the key have the
/// address of its value.
struct Outcomes {
    std::vector<BlockId> found;
    std::vector<Ssa> places;
    std::vector<BlockId> missing;
};

class KeySearch {
public:
    KeySearch(VmBuilder& ir, Ssa table, Ssa key, Ssa code, const Require& require)
        : ir_(ir), table_(table), key_(key), code_(code), require_(require) {}

    // Each of these goes on where the part lacks the key, if that is asked for.

    void inSlots(bool goesOn) {
        const Ssa shape = ir_.shapeOf(table_);
        const Ssa index = ir_.fixed(Type::I64, shape, offset::kKeyIndex);
        const Ssa mask = ir_.fixed(Type::I32, shape, offset::kIndexMask, Access::U8);
        const Ssa count = ir_.fixed(Type::I32, shape, offset::kKeyCount);
        for (int probe = 0; probe < kProbes; ++probe) {
            const Ssa place = ir_.binary(Op::And, ir_.plus(code_, probe), mask);
            const Ssa slot = ir_.load(Type::I32, {.base = index,
                                                  .alias = backend::kImmutable,
                                                  .index = place,
                                                  .access = Access::U8});
            missUnless(ir_.holds(Condition::Below, slot, count), goesOn);
            const Ssa keys = ir_.fixed(Type::I64, shape, offset::kKeyList);
            hitIf(slotAt(keys, slot, backend::kImmutable, sizeof(vm::KeyList)), probe + 1 < kProbes,
                  [&] {
                      return ir_.add(ir_.slotsOf(table_),
                                     ir_.apply(Op::ShiftLeft, ir_.widen(slot), 3));
                  });
        }
        gatherMisses();
    }

    void inHash(bool goesOn) {
        const Ssa hash = ir_.hashPartOf(table_);
        missUnless(ir_.isSet(hash), goesOn);
        const Ssa capacity = ir_.load(Type::I32, hash, offset::kHashCapacity, alias::kSettled);
        const Ssa buckets = ir_.add(hash, ir_.apply(Op::ShiftLeft, ir_.widen(capacity), 4));
        // The links follow the buckets.
        Ssa link = ir_.binary(Op::And, code_, ir_.plus(capacity, -1));
        const auto follow = [&] {
            return ir_.load(Type::I32, {buckets, sizeof(vm::HashPart), alias::kSettled, link, 2});
        };
        for (int probe = 0; probe < kProbes; ++probe) {
            const Ssa entry = follow();
            missUnless(ir_.holdsFor(Condition::GreaterEqual, entry, 0), goesOn);
            const Ssa pair = ir_.add(hash, ir_.apply(Op::ShiftLeft, ir_.widen(entry), 4));
            const bool hasMore = goesOn || probe + 1 < kProbes;
            hitIf({pair, sizeof(vm::HashPart), alias::kSettled}, hasMore,
                  [&] { return ir_.plus(pair, sizeof(vm::HashPart) + sizeof(vm::Value)); });
            if (hasMore)
                link = ir_.add(entry, capacity);
        }
        if (goesOn) {
            require_(ir_.holdsFor(Condition::Less, follow(), 0));
            outcomes_.missing.push_back(ir_.block());
        }
        gatherMisses();
    }

    /// Continues where the key was found, and gives the address of its value.
    Ssa gatherHits() {
        const BlockId meeting = ir_.meetingOf(outcomes_.found);
        const Ssa place = ir_.phi(meeting, Type::I64);
        for (const Ssa input : outcomes_.places)
            ir_.addPhiInput(place, input);
        ir_.meetAt(meeting, outcomes_.found);
        return place;
    }

private:
    void missUnless(Ssa condition, bool goesOn) {
        if (goesOn)
            outcomes_.missing.push_back(ir_.split(condition));
        else
            require_(condition);
    }

    void hitIf(const backend::Memory& key, bool goesOn, const std::function<Ssa()>& place) {
        const Ssa isSame = ir_.equal(ir_.load(Type::I64, key), key_);
        const BlockId other = goesOn ? ir_.split(isSame) : BlockId();
        if (!other.valid())
            require_(isSame);
        outcomes_.places.push_back(place());
        outcomes_.found.push_back(ir_.block());
        if (other.valid())
            ir_.setBlock(other);
    }

    void gatherMisses() {
        if (!outcomes_.missing.empty())
            ir_.meet(outcomes_.missing);
        outcomes_.missing.clear();
    }

    VmBuilder& ir_;
    Ssa table_;
    Ssa key_;
    Ssa code_;
    const Require& require_;
    Outcomes outcomes_;
};

} // namespace

void searchName(VmBuilder& ir, Ssa table, Ssa name, Search search, backend::AliasClass alias,
                const std::function<void(const backend::Memory&)>& found, const Require& require) {
    expect(search.inSlots || search.inHash, "a search looks nowhere");
    KeySearch probes(ir, table, ir.tag(name, vm::Tag::String),
                     ir.fixed(Type::I32, name, offset::kStringHash), require);
    if (search.inSlots)
        probes.inSlots(search.inHash || search.provesMissing);
    if (search.inHash)
        probes.inHash(search.provesMissing);
    if (search.provesMissing && !search.inSlots)
        require(ir.isNull(ir.fixed(Type::I32, ir.shapeOf(table), offset::kKeyCount)));
    if (search.provesMissing && !search.inHash)
        require(ir.isNull(ir.fixed(Type::I32, ir.shapeOf(table), offset::kIsOpen, Access::U8)));
    const BlockId missing = ir.block();
    found({probes.gatherHits(), 0, alias});
    if (search.provesMissing)
        ir.setBlock(missing);
}

void searchHash(VmBuilder& ir, Ssa table, Ssa key, bool goesOn,
                const std::function<void(const backend::Memory&)>& found, const Require& require) {
    // As vm::hashWord.
    const Ssa ratio = ir.word(vm::kGoldenRatio);
    const Ssa seeded =
        ir.binary(Op::Xor, Type::I64, key, ir.fixed(Type::I64, ir.global(), offset::kHashSeed));
    const Ssa folded = ir.binary(Op::Xor, ir.binary(Op::Mul, seeded, ratio),
                                 ir.binary(Op::MulHighUnsigned, seeded, ratio));
    const Ssa code = ir.narrow(ir.apply(Op::ShiftRight, ir.binary(Op::Mul, folded, ratio), 32));
    KeySearch probes(ir, table, key, code, require);
    probes.inHash(goesOn);
    const BlockId missing = ir.block();
    found({probes.gatherHits(), 0, alias::kItems});
    if (goesOn)
        ir.setBlock(missing);
}

} // namespace kalua::jit
