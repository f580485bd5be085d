// A search looks in the parts where the interpreter has had to, and leaves all else to a cold call.
// Where it finds the key's very bits it is right, whatever the key is. Only to show that a key is
// missing must it know that the key equals nothing else.
#include "lower/Keys.h"

#include "feedback/KeyedAccess.h"

namespace kalua::jit {

namespace {

using namespace vm::feedback;

/// In one translation. Each is about as much IR as ten other instructions.
constexpr unsigned kMostSearches = 12;

class KeyLoad {
public:
    KeyLoad(Graph& g, Ssa table, const Operand& key)
        : g_(g), ir_(g.ir), table_(table), key_(key), met_(g.speculation.feedback()),
          isPlain_(!has(kMetatable) && g.speculation.mayGuess()), attempt_(g, OnFailure::FallBack) {
        g.exits.takeSnapshot();
        ++g.applied.keySearches;
        if (isPlain_)
            g.exits.guard(ir_.isNull(ir_.metatableOf(table)), Reason::Metatable);
    }

    void findName() {
        const Ssa name = requirePointer(g_, attempt_, key_, types::kString);
        const Search search{has(kInSlots), has(kInHash) || !has(kInSlots), has(kMissing)};
        searchName(ir_, table_, name, search, alias::kItems, giving(), attempt_.preferring());
        if (!has(kMissing))
            return;
        attempt_.prefer(
            ir_.holdsFor(Condition::BelowEqual, ir_.sizeOfString(name), vm::String::kMaxShort));
        giveNil();
    }

    void findMethod() {
        const Ssa name = requirePointer(g_, attempt_, key_, types::kString);
        const Ssa shape = ir_.shapeOf(table_);
        const Ssa cache = requireSharedLoad(ir_, shape, name, attempt_.preferring());
        const Operand value = load(
            requireCachedField(ir_, table_, shape, cache, alias::kItems, attempt_.preferring()));
        attempt_.prefer(ir_.hasType(value, types::kFunction));
        attempt_.addResult(value);
    }

    void findObject() {
        const Ssa bits = ir_.bitsOf(key_);
        searchHash(ir_, table_, bits, has(kMissing), giving(), attempt_.preferring());
        if (!has(kMissing))
            return;
        // From functions up: tables, booleans, nil and small light userdata.
        const BlockId lowerTag = ir_.split(
            ir_.holds(Condition::AboveEqual, bits, ir_.word(vm::tagBits(vm::Tag::Function))));
        const BlockId higherTag = ir_.block();
        ir_.setBlock(lowerTag);
        requirePointer(g_, attempt_, key_, types::kUserdata);
        ir_.meet(std::array{higherTag, ir_.block()});
        giveNil();
    }

    void findNumber() {
        const Ssa index = requireIndex(g_, attempt_, key_);
        const BlockId outside =
            ir_.split(ir_.holds(Condition::Below, index, ir_.arrayEndOf(table_)), !has(kInHash));
        give(loadValue(g_, slotAt(ir_.arrayOf(table_), index, alias::kItems)));
        ir_.setBlock(outside);
        if (has(kInHash))
            searchHash(ir_, table_, ir_.bitsOf(key_), has(kMissing), giving(),
                       attempt_.preferring());
        else
            attempt_.prefer(ir_.isNull(ir_.hashPartOf(table_)));
        if (has(kMissing) || !has(kInHash))
            giveNil();
    }

    Operand finish() {
        return attempt_.finish([&] { return lookUpKey(g_, table_, key_); });
    }

private:
    [[nodiscard]] bool has(vm::Feedback bit) const { return (met_ & bit) != 0; }

    /// The key may be the name of any field, so no store may pass the load.
    Operand load(backend::Memory place) {
        place.isVolatile = true;
        return loadValue(g_, place);
    }

    void give(const Operand& value) {
        if (!isPlain_)
            attempt_.prefer(ir_.isPresent(value));
        attempt_.addResult(value);
    }

    std::function<void(const backend::Memory&)> giving() {
        return [this](const backend::Memory& place) { give(load(place)); };
    }

    void giveNil() {
        if (!isPlain_)
            requireNoMetamethod(ir_, table_, vm::Metamethod::Index, attempt_.preferring());
        attempt_.addResult(Operand::nil());
    }

    Graph& g_;
    VmBuilder& ir_;
    Ssa table_;
    Operand key_;
    vm::Feedback met_;
    /// The table is guarded to have no metatable, so a nil is the answer too.
    bool isPlain_;
    Attempt attempt_;
};

} // namespace

Operand lookUpKey(Graph& g, Ssa table, const Operand& key) {
    VmBuilder& ir = g.ir;
    const Ssa value = ir.callDirect(Type::Tagged, vm::tryLoadKey,
                                    {ir.global(), table, boxed(g, key)}, alias::kLookup);
    g.exits.guardNotAbsent(value, Reason::Metatable);
    return Operand::boxed(value);
}

bool searchesKeys(const Graph& g) {
    return g.options.searchesKeys && !g.speculation.isQuick() && !g.ir.isCold(g.ir.block()) &&
           g.applied.keySearches < kMostSearches &&
           (g.speculation.feedback() & kInheritedMethod) == 0;
}

Operand loadKey(Graph& g, Ssa table, const Operand& key) {
    const vm::Feedback met = g.speculation.feedback();
    const vm::Feedback keys = met & (kString | kOtherType | kOutsideArray);
    const bool isMethod = (met & (kInheritedMethod | kInHash | kMissing)) == kInheritedMethod &&
                          g.options.searchesKeys && !g.speculation.isQuick();
    const bool isName = keys == kString && key.mayBe(types::kString);
    const bool isObject = keys == kOtherType && (met & kInHash) != 0 && !key.needsAllocation() &&
                          !key.is(types::kVector | types::kInteger);
    if (!(isName && isMethod) && !((isName || isObject) && searchesKeys(g)))
        return lookUpKey(g, table, key);
    KeyLoad load(g, table, key);
    if (!isName)
        load.findObject();
    else if (isMethod)
        load.findMethod();
    else
        load.findName();
    return load.finish();
}

Operand loadSparseItem(Graph& g, Ssa table, const Operand& key) {
    KeyLoad load(g, table, key);
    load.findNumber();
    return load.finish();
}

} // namespace kalua::jit
