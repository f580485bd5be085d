// Static mode compiles all of a program, most of which runs seldom or spends its time in calls. So
// except in loops that make no call, a lookup is a call of a few bytes to one of these routines
// rather than a hundred bytes in line. Each is made of the same fast paths, and hands the rest
// over to the helper that the inline form falls back on.
#include "lower/Routines.h"

#include "graph/FastPaths.h"

namespace kalua::jit {

namespace {

class RoutineBuilder : VmBuilder {
public:
    using VmBuilder::VmBuilder;

    void build(Routine routine) {
        switch (routine) {
#define KALUA_CASE(name, builder, ...)                                                             \
    case Routine::name: return builder();
            KALUA_ROUTINES(KALUA_CASE)
#undef KALUA_CASE
        }
    }

private:
    /// Continues where `condition` holds, and goes to `otherwise` where it does not.
    void continueIf(Ssa condition, BlockId otherwise) {
        const BlockId next = newBlock();
        branch(condition, next, otherwise);
        setBlock(next);
    }

    void handOver(BlockId block, Helper helper, std::initializer_list<Ssa> operands) {
        setBlock(block);
        postOperands(operands);
        VmBuilder::handOver(offsetOf(helper));
    }

    // A routine has no frame of its own, so these are the caller's.
    Ssa environment() {
        return load(Type::Ref, frameClosure(), offset::kEnvironment, alias::kSettled);
    }
    Ssa globals() {
        return tag(environment(), vm::Tag::Table);
    }
    Ssa siteAt(Ssa distance) {
        const Ssa proto = fixed(Type::I64, frameClosure(), offset::kProto);
        return add(fixed(Type::I64, proto, offset::kSiteBase), distance);
    }

    Ssa requireTable(Ssa value) {
        require_(hasTag(value, vm::Tag::Table));
        return pointerOf(Operand::boxed(value), types::kTable);
    }

    Ssa requireIndex(Ssa key) {
        return requireWhole(*this, bitcast(Type::F64, key), require_);
    }

    void storeAndReturn(const backend::Memory& memory, Ssa table, Ssa value) {
        store(memory, value);
        const BlockId done = newBlock();
        continueIf(isClean(*this, table), done);
        continueIf(mayBeObject(*this, value), done);
        handOver(block(), Helper::WriteBarrier, {table, value});
        setBlock(done);
        ret();
    }

    void enter() {
        const Ssa closure = parameter(0);
        const Ssa callsLeft = changeCallsLeft(-1);
        require_(holdsFor(Condition::GreaterEqual, callsLeft, kMaxInlineDepth));
        const BlockId due = newColdBlock();
        const BlockId polled = newBlock();
        branch(isSet(isPollDue(*this, true)), due, polled);
        setBlock(due);
        branch(spendsLastCredit(*this), slow_, polled);
        setBlock(polled);
        const Ssa proto = fixed(Type::I64, closure, offset::kProto);
        const Ssa extent = widen(load(Type::I32, proto, offset::kFrameExtent, alias::kSettled));
        require_(holds(Condition::BelowEqual, add(frame(), apply(Op::ShiftLeft, extent, 3)),
                       load(Type::I64, context(), offset::kStackEnd, alias::kThread)));

        const Ssa wanted = fixed(Type::I32, proto, offset::kParameterCount, Access::U8);
        const BlockId filling = newColdBlock();
        const BlockId done = newBlock();
        const Ssa next = phi(filling, Type::I32);
        branch(holds(Condition::Less, parameter(1), wanted), filling, done);
        addPhiInput(next, parameter(1));
        setBlock(filling);
        store(slotAt(frame(), next, alias::kStack), tagged(vm::Value::nil()));
        const Ssa after = plus(next, 1);
        addPhiInput(next, after);
        branch(holds(Condition::Less, after, wanted), filling, done);
        setBlock(done);
        ret(closure);
        handOver(slow_, Helper::EnterAndPoll, {parameter(1)});
    }

    void call() {
        const Ssa callee = parameter(0);
        store(frame(), vm::kClosureSlot * kSlotBytes, alias::kStack, callee);
        require_(hasTag(callee, vm::Tag::Function));
        const Ssa closure = pointerOf(Operand::boxed(callee), types::kFunction);
        const Ssa proto = fixed(Type::I64, closure, offset::kProto);
        tailJump(load(Type::I64, proto, offset::kEntry, alias::kSettled), closure, parameter(1));
        setBlock(slow_);
        tailJump(
            fixed(Type::I64, global(), offset::kRoutineTable + offsetof(RoutineTable, callOther)),
            callee, parameter(1));
    }

    void returnField(const backend::Memory& field, Ssa cache, bool isMethod,
                     const Require& require) {
        const Ssa value = load(Type::Tagged, field);
        require(isMethod ? opposite(hasType(Operand::boxed(value), types::kNil))
                         : isFinal(*this, value, cache));
        ret(value);
    }

    void loadField(Ssa object, Ssa site, bool isMethod) {
        const Ssa table = requireTable(object);
        const BlockId otherShape = newColdBlock();
        const auto orShared = [&](Ssa condition) { continueIf(condition, otherShape); };
        returnField(requireCachedField(*this, table, shapeOf(table), site, alias::kItems, orShared),
                    site, isMethod, require_);

        // An empty cache is left to the helper to fill.
        setBlock(otherShape);
        require_(isSet(cached(*this, site, offset::kCacheShape)));
        const auto post = [&] {
            if (isMethod)
                postOperands({object, site, word(0), word(0)});
            else
                postOperands({object, site});
        };
        // There are too few registers to keep the operands during this lookup.
        post();
        const BlockId missed = newColdBlock();
        const auto orMissed = [&](Ssa condition) { continueIf(condition, missed); };
        const Ssa name = cached(*this, site, offset::kCacheName);
        const Ssa shared = requireSharedLoad(*this, shapeOf(table), name, orMissed);
        returnField(
            requireCachedField(*this, table, shapeOf(table), shared, alias::kItems, orMissed),
            shared, isMethod, orMissed);

        setBlock(slow_);
        post();
        jump(missed);
        handOver(missed, isMethod ? Helper::GetMethod : Helper::GetField, {});
    }

    void storeField(Ssa object, Ssa site, Ssa value) {
        // The operands wait there from the start, since there are few registers.
        postOperands({object, site, value});
        const Ssa table = requireTable(object);
        const auto requireNoHandler = [&] {
            requireNoMetamethod(*this, table, vm::Metamethod::NewIndex, require_);
        };
        const backend::Memory field =
            prepareCachedStore(*this, table, site, alias::kItems, requireNoHandler, require_);
        storeAndReturn(field, table,
                       load(Type::Tagged, context(), offset::kHelperSlots + 2 * kSlotBytes,
                            alias::kHelperSlots));
        handOver(slow_, Helper::SetField, {});
    }

    void getField() {
        loadField(parameter(0), siteAt(parameter(1)), false);
    }
    void getMethod() {
        loadField(parameter(0), siteAt(parameter(1)), true);
    }
    void setField() {
        storeField(parameter(0), siteAt(parameter(1)), parameter(2));
    }
    void getGlobal() {
        loadField(globals(), siteAt(parameter(0)), false);
    }
    void setGlobal() {
        storeField(globals(), siteAt(parameter(1)), parameter(0));
    }

    void getImport() {
        const Ssa site = siteAt(parameter(0));
        const Ssa table = environment();
        ret(load(Type::Tagged, requireCachedImport(*this, site, table, require_)));
        handOver(slow_, Helper::GetImport, {table, site});
    }

    void getIndex() {
        const Ssa table = requireTable(parameter(0));
        const Ssa item =
            load(Type::Tagged, requireItem(*this, table, requireIndex(parameter(1)), require_));
        require_(opposite(hasType(Operand::boxed(item), types::kNil)));
        ret(item);
        handOver(slow_, Helper::GetIndex, {parameter(0), parameter(1)});
    }

    void setIndex() {
        const Ssa value = parameter(2);
        postOperands({parameter(0), parameter(1), value});
        const Ssa table = requireTable(parameter(0));
        const Ssa index = requireIndex(parameter(1));
        require_(opposite(hasType(Operand::boxed(value), types::kNil)));
        require_(isWritable(table));
        requireNoMetamethod(*this, table, vm::Metamethod::NewIndex, require_);
        const Ssa end = arrayEndOf(table);
        const BlockId inside = newBlock();
        continueIf(opposite(holds(Condition::Below, index, end)), inside);
        require_(equal(index, end));
        extendArray(*this, table, index, Operand::boxed(value, types::kAny & ~types::kNil),
                    require_);
        jump(inside);
        setBlock(inside);
        storeAndReturn(slotAt(arrayOf(table), index, alias::kItems), table, value);
        handOver(slow_, Helper::SetIndex, {});
    }

    void length() {
        const Operand value = Operand::boxed(parameter(0));
        const auto give = [&](Ssa count) {
            ret(bitcast(Type::Tagged, unary(Op::IntToFloat, Type::F64, count)));
        };
        const BlockId other = split(hasType(value, types::kString));
        give(sizeOfString(pointerOf(value, types::kString)));
        setBlock(other);
        const Ssa table = requireTable(value.ssa);
        requireNoMetamethod(*this, table, vm::Metamethod::Len, require_);
        give(requireLength(*this, table, require_));
        handOver(slow_, Helper::Length, {value.ssa});
    }

    void compare() {
        const Operand a = Operand::boxed(parameter(0));
        const Operand b = Operand::boxed(parameter(1));
        const BlockId noNumber = split(hasType(a, types::kNumber));
        ret(equal(floatOf(a), floatOf(b)));
        setBlock(noNumber);
        requireIdentity(*this, a, true, require_);
        ret(equal(a.ssa, b.ssa));
        handOver(slow_, Helper::Compare,
                 {a.ssa, b.ssa, word(static_cast<int>(vm::Metamethod::Eq))});
    }

    BlockId slow_ = newColdBlock();
    const Require require_ = [this](Ssa condition) { continueIf(condition, slow_); };
};

std::pair<std::vector<Type>, Type> signatureOf(Routine routine) {
    using enum Type;
    switch (routine) {
#define KALUA_CASE(name, builder, result, ...)                                                     \
    case Routine::name: return {{__VA_ARGS__}, result};
        KALUA_ROUTINES(KALUA_CASE)
#undef KALUA_CASE
    }
    return {};
}

} // namespace

std::unique_ptr<backend::Function> buildRoutine(Routine routine) {
    auto [parameters, result] = signatureOf(routine);
    auto function = std::make_unique<backend::Function>("routine", backend::Convention::Routine,
                                                        std::move(parameters), result);
    NativeCode unused;
    RoutineBuilder(*function, unused).build(routine);
    return function;
}

} // namespace kalua::jit
