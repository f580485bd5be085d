#include "graph/FastPaths.h"

namespace kalua::jit {

Ssa isPollDue(VmBuilder& ir, bool collects) {
    const auto flag = [&](int32_t place) {
        return ir.load(
            Type::I64,
            {.base = ir.global(), .offset = place, .alias = alias::kThread, .isVolatile = true});
    };
    const Ssa interrupt = flag(offset::kInterrupt);
    return collects ? ir.binary(Op::Or, interrupt, flag(offset::kCollectionDue)) : interrupt;
}

Ssa spendsLastCredit(VmBuilder& ir) {
    const backend::Memory credit{ir.global(), offset::kPollCredit, alias::kHelperSlots};
    const Ssa left = ir.load(Type::I32, credit);
    ir.store(credit, ir.plus(left, -1));
    return ir.holdsFor(Condition::LessEqual, left, 0);
}

Ssa isClean(VmBuilder& ir, Ssa owner) {
    return ir.opposite(ir.lacksFlags(owner, vm::flag::kClean, alias::kBarrier));
}

Ssa mayBeObject(VmBuilder& ir, Ssa bits) {
    return ir.holds(Condition::AboveEqual, bits, ir.word(vm::tagBits(vm::Tag::Vector)));
}

void requireNoMetamethod(VmBuilder& ir, Ssa table, vm::Metamethod method, const Require& require) {
    const Ssa metatable = ir.metatableOf(table);
    const BlockId hasOne = ir.split(ir.isNull(metatable));
    const BlockId hasNone = ir.block();
    ir.setBlock(hasOne);
    require(ir.lacksMetamethods(metatable, vm::bitOf(method)));
    ir.meet(std::array{hasNone, ir.block()});
}

Ssa cached(VmBuilder& ir, Ssa cache, int32_t field) {
    return ir.load(Type::I64, cache, field, alias::kCaches);
}

Ssa requireSharedLoad(VmBuilder& ir, Ssa shape, Ssa name, const Require& require) {
    const Ssa mixed =
        ir.binary(Op::Xor, ir.binary(Op::Xor, ir.apply(Op::ShiftRight, shape, 8), shape), name);
    const Ssa index =
        ir.apply(Op::And, ir.apply(Op::ShiftRight, mixed, 4), vm::Caches::kSharedLoads - 1);
    const Ssa distance = ir.apply(Op::Mul, index, sizeof(vm::FieldCache));
    const Ssa cache = ir.plus(ir.add(distance, ir.global()), offset::kSharedLoads);
    require(ir.equal(cached(ir, cache, offset::kCacheName), name));
    return cache;
}

backend::Memory requireCachedField(VmBuilder& ir, Ssa table, Ssa shape, Ssa cache,
                                   backend::AliasClass alias, const Require& require) {
    require(ir.equal(cached(ir, cache, offset::kCacheShape), shape));
    const Ssa place = ir.binary(Op::And, ir.slotsOf(table), cached(ir, cache, offset::kCacheMask));
    return {.base = place, .alias = alias, .index = cached(ir, cache, offset::kCacheOffset)};
}

Ssa isFinal(VmBuilder& ir, Ssa value, Ssa cache) {
    return ir.holds(Condition::NotEqual, value, cached(ir, cache, offset::kCacheRetryOn));
}

Ssa requireHashEntry(VmBuilder& ir, Ssa hash, Ssa entry, const Require& require) {
    require(ir.isSet(hash));
    const Ssa used = ir.load(Type::I32, hash, offset::kHashUsed, alias::kSettled);
    require(
        ir.holds(Condition::Below, entry, ir.typeOf(entry) == Type::I32 ? used : ir.widen(used)));
    return ir.apply(Op::ShiftLeft, entry, 1);
}

backend::Memory keyAt(Ssa hash, Ssa index, backend::AliasClass alias) {
    return slotAt(hash, index, alias, sizeof(vm::HashPart));
}

backend::Memory valueAt(Ssa hash, Ssa index, backend::AliasClass alias) {
    return slotAt(hash, index, alias, sizeof(vm::HashPart) + sizeof(vm::Value));
}

backend::Memory requireCachedImport(VmBuilder& ir, Ssa site, Ssa environment,
                                    const Require& require) {
    require(ir.equal(cached(ir, site, offset::kImportEnvironment), environment));
    return {site, offset::kImportValue, alias::kCaches};
}

void requireRoomForKey(VmBuilder& ir, Ssa table, const std::function<Ssa(Ssa)>& fits,
                       const Require& require) {
    require(ir.lacksFlags(table, vm::flag::kBlocksNewKeys, alias::kBarrier));
    require(
        fits(ir.load(Type::I32, table, offset::kSlotCapacity, alias::kSlotsPointer, Access::U8)));
    require(ir.isNull(ir.hashPartOf(table)));
}

backend::Memory prepareCachedStore(VmBuilder& ir, Ssa table, Ssa cache, backend::AliasClass alias,
                                   const std::function<void()>& requireNoHandler,
                                   const Require& require) {
    const Ssa shape = ir.shapeOf(table);
    require(ir.equal(cached(ir, cache, offset::kCacheShape), shape));
    requireNoHandler();
    const Ssa place = cached(ir, cache, offset::kCacheOffset);
    const Ssa becomes = cached(ir, cache, offset::kCacheBecomes);

    const BlockId grows = ir.split(ir.equal(becomes, shape));
    require(ir.isWritable(table));
    const BlockId hasKey = ir.block();
    ir.setBlock(grows);
    const auto fits = [&](Ssa capacity) {
        const Ssa slot = ir.apply(Op::ShiftRight, place, 3);
        return ir.holds(Condition::Below, slot, ir.widen(capacity));
    };
    requireRoomForKey(ir, table, fits, require);
    ir.store(table, offset::kShape, alias::kShape, becomes);
    ir.meet(std::array{hasKey, ir.block()});
    return {.base = ir.slotsOf(table), .alias = alias, .index = place};
}

Ssa requireWhole(VmBuilder& ir, Ssa number, const Require& require) {
    const Ssa whole = ir.unary(Op::FloatToInt, Type::I64, number);
    require(ir.equal(ir.unary(Op::IntToFloat, Type::F64, whole), number));
    return whole;
}

backend::Memory requireItem(VmBuilder& ir, Ssa table, Ssa index, const Require& require) {
    require(ir.holds(Condition::Below, index, ir.arrayEndOf(table)));
    return slotAt(ir.arrayOf(table), index, alias::kItems);
}

void extendArray(VmBuilder& ir, Ssa table, Ssa end, const Operand& item, const Require& require) {
    const Ssa capacity =
        ir.load(Type::I32, ir.arrayOf(table), offset::kArrayCapacity, alias::kItems);
    require(ir.holds(Condition::Below, ir.narrow(end), capacity));
    require(ir.isNull(ir.hashPartOf(table)));
    require(ir.opposite(ir.hasType(item, types::kNil)));
    ir.store(table, offset::kArrayEnd, alias::kArrayEnd, ir.narrow(ir.plus(end, 1)));
}

Ssa requireLength(VmBuilder& ir, Ssa table, const Require& require) {
    require(ir.lacksHoles(table));
    return ir.lastItemOf(table);
}

// That holds for strings too short to have been appended to, and for the tags from Function up
// unless a table has `__eq`.
void requireIdentity(VmBuilder& ir, const Operand& value, bool mayHaveHandler,
                     const Require& require) {
    std::vector<BlockId> paths;
    const BlockId lowerTag = ir.split(
        ir.holds(Condition::AboveEqual, value.ssa, ir.word(vm::tagBits(vm::Tag::Function))));
    if (mayHaveHandler) {
        const BlockId noTable = ir.split(ir.hasTag(value.ssa, vm::Tag::Table));
        requireNoMetamethod(ir, ir.pointerOf(value, types::kTable), vm::Metamethod::Eq, require);
        paths.push_back(ir.block());
        ir.setBlock(noTable);
    }
    paths.push_back(ir.block());
    ir.setBlock(lowerTag);
    require(ir.hasTag(value.ssa, vm::Tag::String));
    require(ir.holdsFor(Condition::BelowEqual, ir.sizeOfString(ir.pointerOf(value, types::kString)),
                        vm::String::kMaxShort));
    paths.push_back(ir.block());
    ir.meet(paths);
}

} // namespace kalua::jit
