#include "lower/Iteration.h"

#include "code/DirectCalls.h"
#include "execution/Loops.h"
#include "lower/Calls.h"

#include <utility>

namespace kalua::jit {

namespace {

Operand cursorOf(Ssa bits) {
    return Operand::boxed(bits, types::kRawWord);
}

void enterBody(Graph& g, Ssa cursor, const Operand& key, const Operand& value) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const State before = frame.state;
    frame.reg(now.a - 1) = cursorOf(g.ir.bitcast(Type::Tagged, cursor));
    frame.reg(now.a) = key;
    frame.reg(now.a + 1) = value;
    for (int index = 2; index < now.c; ++index)
        frame.reg(now.a + index) = Operand::nil();
    frame.addEdge(frame.jumpTarget(), {g.ir.block(), std::exchange(frame.state, before)});
}

/// The cursor, moved on to the slots if it is still among the items and no more of those follow.
Ssa leaveItems(Graph& g, Attempt& attempt, Ssa table, Ssa cursor) {
    VmBuilder& ir = g.ir;
    Join join(g);
    const BlockId amongItems = ir.split(ir.holdsFor(Condition::AboveEqual, cursor, vm::kPastItems));
    join.add(Operand::whole(ir.bitcast(Type::I64, cursor), kUint32));
    ir.setBlock(amongItems);
    attempt.prefer(ir.holds(Condition::AboveEqual, ir.plus(cursor, 1), ir.arrayEndOf(table)));
    const Ssa zeroth = ir.load(Type::Tagged, ir.arrayOf(table), 0, alias::kItems);
    attempt.prefer(ir.hasType(Operand::boxed(zeroth), types::kNil));
    join.add(Operand::constant(double{vm::kPastItems}));
    return join.close().ssa;
}

// The next slot or entry if it is in use; a gap takes a call. Goes on where that is needed, and
// gives the paths on which the table has ended.
std::array<BlockId, 2> walkBeyondItems(Graph& g, Ssa table, Ssa cursor) {
    VmBuilder& ir = g.ir;
    const auto volatileLoad = [&](backend::Memory memory) {
        memory.isVolatile = true;
        return Operand::boxed(ir.load(Type::Tagged, memory));
    };
    Attempt attempt(g, OnFailure::FallBack);
    cursor = leaveItems(g, attempt, table, cursor);
    const Ssa shape = ir.shapeOf(table);
    const Ssa slot = ir.plus(cursor, -int64_t{vm::kPastItems});
    const BlockId pastSlots = ir.split(
        ir.holds(Condition::Below, slot, ir.widen(ir.fixed(Type::I32, shape, offset::kKeyCount))));
    const Operand field = volatileLoad(slotAt(ir.slotsOf(table), slot, alias::kItems));
    attempt.prefer(ir.opposite(ir.hasType(field, types::kNil)));
    const Ssa keys = ir.fixed(Type::I64, shape, offset::kKeyList);
    Operand name = volatileLoad(slotAt(keys, slot, alias::kItems, sizeof(vm::KeyList)));
    name.types = types::kString;
    enterBody(g, ir.plus(cursor, 1), name, field);

    ir.setBlock(pastSlots);
    const Ssa hash = ir.hashPartOf(table);
    cursor = ir.select(ir.holdsFor(Condition::Below, cursor, vm::kPastSlots),
                       ir.i64(vm::kPastSlots), cursor);
    const Ssa entry = ir.plus(cursor, -int64_t{vm::kPastSlots});
    std::array<BlockId, 2> ends;
    const Ssa pair = requireHashEntry(
        ir, hash, entry, [&, end = ends.begin()](Ssa holds) mutable { *end++ = ir.split(holds); });
    const Operand value = volatileLoad(valueAt(hash, pair, alias::kItems));
    attempt.prefer(ir.opposite(ir.hasType(value, types::kNil)));
    enterBody(g, ir.plus(cursor, 1), volatileLoad(keyAt(hash, pair, alias::kItems)), value);
    attempt.enterFallback();
    return ends;
}

// Leaves the current block as the way out of the loop.
void walkTable(Graph& g, bool itemsOnly, bool isBeyondItemsRare) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int variables = frame.current().a;
    const Ssa table = ir.pointerOf(frame.reg(variables - 2), types::kTable);
    const Ssa cursor = ir.bitsOf(frame.reg(variables - 1));
    const Ssa next = ir.plus(cursor, 1);

    const BlockId pastEnd = ir.split(ir.holds(Condition::Below, next, ir.arrayEndOf(table)));
    const Operand item =
        Operand::boxed(ir.load(Type::Tagged, slotAt(ir.arrayOf(table), next, alias::kItems)));
    const BlockId hole = ir.split(ir.opposite(ir.hasType(item, types::kNil)));
    enterBody(g, next, Operand::whole(next, {1, vm::Table::kMaxItems}),
              Operand::boxed(item.ssa, types::kAny & ~types::kNil));
    ir.meet(std::array{pastEnd, hole});
    if (itemsOnly)
        return;

    if (isBeyondItemsRare) {
        g.exits.guard(ir.holds(Condition::AboveEqual, next, ir.arrayEndOf(table)), Reason::Bounds);
        g.exits.guard(ir.isNull(ir.binary(
                          Op::Or, ir.hashPartOf(table),
                          ir.widen(ir.fixed(Type::I32, ir.shapeOf(table), offset::kKeyCount)))),
                      Reason::Shape);
        g.exits.guard(
            ir.hasType(Operand::boxed(ir.load(Type::Tagged, ir.arrayOf(table), 0, alias::kItems)),
                       types::kNil),
            Reason::Bounds);
        g.exits.guard(ir.holdsFor(Condition::Below, cursor, vm::kPastItems), Reason::Bounds);
        return;
    }
    const bool wasCold = ir.isCold(ir.block());
    std::vector<BlockId> ends;
    if (g.speculation.isProfiled())
        std::ranges::copy(walkBeyondItems(g, table, cursor), std::back_inserter(ends));
    const Ssa found = ir.callDirect(Type::I64, direct::advance, {ir.context(), table, cursor},
                                    alias::of(alias::kHelperSlots));
    const BlockId end = ir.split(ir.isSet(found));
    const auto fromHelperSlot = [&](int index) {
        return Operand::boxed(ir.load(Type::Tagged, ir.context(),
                                      offset::kHelperSlots + index * kSlotBytes,
                                      alias::kHelperSlots),
                              types::kAny & ~types::kNil);
    };
    const Operand key = fromHelperSlot(0);
    enterBody(g, found, key, fromHelperSlot(1));
    // What follows the loop is as hot as what led to it.
    ends.push_back(end);
    ir.meetAt(ir.function().addBlock(wasCold), ends);
}

} // namespace

void prepareIteration(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int first = frame.current().a - 3;
    const Operand subject = g.objects.materializeRegister(first);
    const auto walk = [&](vm::Value mark, int table) {
        const Ssa pointer = guardPointer(g, g.objects.materializeRegister(table), types::kTable);
        frame.reg(first) = Operand::constant(mark);
        frame.reg(first + 1) = Operand::pointer(pointer, types::kTable);
        frame.reg(first + 2) = cursorOf(ir.tagged({0}));
    };
    const vm::Closure* known = subject.constantClosure();
    const vm::Builtin builtin = known != nullptr ? known->builtin() : vm::Builtin::None;
    const Operand control = frame.reg(first + 2);
    const vm::Feedback met = g.speculation.feedback();

    if (g.speculation.mayGuess() && builtin == vm::Builtin::Next && control.is(types::kNil)) {
        walk(vm::kWalksTable, first + 1);
    } else if (g.speculation.mayGuess() && builtin == vm::Builtin::IpairsStep &&
               control.isSame(Operand::constant(0.0))) {
        walk(vm::kWalksItems, first + 1);
    } else if (g.speculation.mayGuess() && !subject.is(types::kFunction) &&
               (g.speculation.isProfiled() ? met == vm::feedback::kWalkedTable
                                           : subject.is(types::kTable))) {
        Attempt attempt(g, OnFailure::Exit);
        const Ssa table = guardPointer(g, subject, types::kTable);
        requireNoMetamethod(g, attempt, table, vm::Metamethod::Iter);
        requireNoMetamethod(g, attempt, table, vm::Metamethod::Call);
        walk(vm::kWalksTable, first);
    } else if (g.speculation.mayGuess() && (met == vm::feedback::kCalledIterator ||
                                            (subject.is(types::kFunction) && known == nullptr))) {
        // Calling `next` is as right as walking its table, only slower.
        guardPointer(g, subject, types::kFunction);
    } else if (!leaveIfUnvisited(g, met != 0)) {
        passValues(g, first, 3, 0);
        g.runtime.callHelper(Helper::PrepareIteration, {ir.outgoingSlots(0, 3)});
        for (int index = 0; index < 3; ++index)
            frame.reg(first + index) = Operand::boxed(
                ir.load(Type::Tagged, ir.outgoing(), index * kSlotBytes, alias::kStack),
                types::kAny | (index == 2 ? types::kRawWord : 0));
    }
    if (frame.isReachable)
        frame.goTo(frame.jumpTarget());
}

void stepIteration(Graph& g, Inliner& inliner) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const int exit = frame.pc() + 2;
    const Operand mark = frame.reg(now.a - 3);
    if (mark.mayBe(types::kFalsy)) {
        g.objects.materializeRegister(now.a - 2);
        g.objects.materializeRegister(now.a - 1);
        const State before = frame.state;
        const bool isRare = g.speculation.guessesFromFeedback() &&
                            (g.speculation.feedback() & vm::feedback::kOutsideArray) == 0;
        for (const Types kind : {types::kNil, types::kFalse}) {
            if (!mark.mayBe(kind))
                continue;
            const BlockId other = mark.is(kind) ? BlockId() : ir.split(ir.hasType(mark, kind));
            walkTable(g, kind == types::kFalse, isRare);
            frame.goTo(exit);
            if (!other.valid())
                return;
            frame.resume({other, before});
        }
    }
    frame.assign(now.a, mark);
    frame.assign(now.a + vm::kFrameHeader, frame.reg(now.a - 2));
    frame.assign(now.a + vm::kFrameHeader + 1, frame.reg(now.a - 1));
    vm::Proto* expected = frame.knownProto(mark);
    if (expected != nullptr && inliner.canInline(expected))
        inliner.inlineCall(expected, now.a, 2, now.c, CallKind::Plain);
    else
        callFunction(g, now.a, 2, now.c, nullptr);
}

} // namespace kalua::jit
