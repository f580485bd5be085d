// The instructions of `for` loops.
#include "runtime/Loops.h"

#include "engine/Helpers.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

/// A loop that counts in ones takes weeks to get this far, so a higher limit is as good as this.
constexpr int64_t kFarthest = int64_t{1} << 51;

Operand cursorOf(Ssa bits) {
    return Operand::boxed(bits, types::kCursor);
}

} // namespace

void Translator::prepareNumericLoop() {
    const int first = current().a;
    const auto areNumbers = [&] {
        return reg(first).is(types::kNumber) && reg(first + 1).is(types::kNumber) &&
               reg(first + 2).is(types::kNumber);
    };
    Attempt attempt(*this, true);
    for (int index = first; index < first + 3 && mayGuess(); ++index)
        requireNumber(attempt, real(index));
    if (!areNumbers()) {
        passValues(first, 3, 0);
        help(Helper::PrepareNumericLoop, {outgoing(0, 3)}, alias::kAllocation);
        for (int index = 0; index < 3; ++index)
            reg(first + index) =
                Operand::number(load(Type::F64, ir.outgoing(), index * kSlotBytes, alias::kStack));
    }
    narrowNumericLoop(first,
                      isProfiled() && mayGuess() && (feedback() & vm::feedback::kFraction) == 0);
    branchTo(opposite(isInRange(first)), jumpTarget());
}

// Makes whole numbers of the index, limit and step if it can. The limit is rounded towards the
// index, which changes nothing for a whole index, so the interpreter can take over with it too.
void Translator::narrowNumericLoop(int first, bool mayGuard) {
    Operand index = reg(first);
    const Operand limit = reg(first + 1);
    Operand step = reg(first + 2);
    if (mayGuard && (!step.isConstant() || step.wholeRange())) {
        index = guardInt32(index);
        step = guardInt32(step);
        if (!step.isConstant() && step.range.low <= 0 && step.range.high > 0) {
            guard(holdsFor(Condition::Greater, step.ssa, 0), Reason::Range);
            step.range.low = 1;
        }
    }
    const std::optional<Range> start = index.wholeRange();
    const std::optional<Range> stride = step.wholeRange();
    constexpr Range reach{-kFarthest, kFarthest};
    if (!start || !stride || (stride->low <= 0 && stride->high >= 0) ||
        !reach.contains(start->with(*stride)))
        return;

    const bool isUpward = stride->low > 0;
    Operand bound = limit;
    if (const std::optional<Range> known = limit.wholeRange(); !known || !reach.contains(*known)) {
        const bool countsInOnes =
            Range{-1, 1}.contains(*stride) && kInt32.with(kUint32).contains(*start);
        if (!mayGuard && !countsInOnes)
            return;
        const Ssa rounded = ir.unary(isUpward ? Op::FloatFloor : Op::FloatCeil, floatOf(limit));
        if (mayGuard && !limit.isConstant()) {
            // A NaN or a limit out of range converts to the lowest value.
            const Ssa whole = ir.unary(Op::FloatToInt, Type::I32, rounded);
            guard(holdsFor(Condition::NotEqual, whole, INT32_MIN), Reason::Range);
            bound = Operand::whole(ir.unary(Op::SignExtend, Type::I64, whole), kInt32);
        } else if (countsInOnes) {
            // Each of these gives its first operand for a NaN, which must make the loop empty.
            const Ssa behind = ir.f64(static_cast<double>(isUpward ? -kFarthest : kFarthest));
            const Ssa ahead = ir.f64(static_cast<double>(isUpward ? kFarthest : -kFarthest));
            const Ssa clamped =
                ir.binary(isUpward ? Op::FloatMin : Op::FloatMax, ahead,
                          ir.binary(isUpward ? Op::FloatMax : Op::FloatMin, behind, rounded));
            bound = Operand::whole(ir.unary(Op::FloatToInt, Type::I64, clamped), reach);
        } else {
            return;
        }
    }
    reg(first) = index;
    reg(first + 1) = bound;
    reg(first + 2) = step;
}

Ssa Translator::isInRange(int first) {
    const Operand index = reg(first);
    const Operand limit = reg(first + 1);
    const Operand step = reg(first + 2);
    const bool isWhole = index.wholeRange() && limit.wholeRange();
    const Ssa x = isWhole ? wholeOf(index) : floatOf(index);
    const Ssa y = isWhole ? wholeOf(limit) : floatOf(limit);
    const auto towards = [&](bool isUpward) {
        return isUpward ? holds(Condition::LessEqual, x, y) : holds(Condition::LessEqual, y, x);
    };
    if (step.isConstant())
        return towards(step.value().asNumber() > 0);
    if (step.form == Form::Whole && (step.range.low > 0 || step.range.high <= 0))
        return towards(step.range.low > 0);
    const Ssa isUpward = holds(Condition::Greater, floatOf(step), ir.f64(0));
    const Ssa lower = ir.select(isUpward, x, y);
    return holds(Condition::LessEqual, lower, ir.select(isUpward, y, x));
}

void Translator::stepNumericLoop() {
    const int first = current().a;
    for (int index = first; index < first + 3; ++index)
        reg(index).types = types::kNumber;
    const std::optional<Range> limit = reg(first + 1).wholeRange();
    const std::optional<Range> step = reg(first + 2).wholeRange();
    const bool isCounted = limit && step && (step->low > 0 || step->high < 0);
    std::optional<Operand> next =
        isCounted ? wholeArithmetic(vm::Metamethod::Add, reg(first), reg(first + 2)) : std::nullopt;
    if (!next)
        next =
            Operand::number(ir.binary(Op::FloatAdd, floatOf(reg(first)), floatOf(reg(first + 2))));
    reg(first) = *next;
    const Ssa continues = isInRange(first);
    if (Range& range = reg(first).range; isCounted && next->form == Form::Whole)
        range = step->low > 0
                    ? Range{std::min(range.low, limit->high), std::min(range.high, limit->high)}
                    : Range{std::max(range.low, limit->low), std::max(range.high, limit->low)};
    branchTo(continues, jumpTarget());
}

void Translator::prepareIteration() {
    const int first = current().a - 3;
    const Operand subject = real(first);
    const auto walk = [&](vm::Value mark, int table) {
        const Ssa pointer = guardPointer(real(table), types::kTable);
        reg(first) = Operand::constant(mark);
        reg(first + 1) = Operand::pointer(pointer, types::kTable);
        reg(first + 2) = cursorOf(tagged({0}));
    };
    const vm::Closure* known = subject.constantClosure();
    const vm::Builtin builtin = known != nullptr ? known->builtin() : vm::Builtin::None;
    const Operand control = reg(first + 2);
    const uint8_t met = feedback();

    if (mayGuess() && builtin == vm::Builtin::Next && control.is(types::kNil)) {
        walk(vm::kWalksTable, first + 1);
    } else if (mayGuess() && builtin == vm::Builtin::IpairsStep &&
               control.isSame(Operand::constant(0.0))) {
        walk(vm::kWalksItems, first + 1);
    } else if (mayGuess() && !subject.is(types::kFunction) &&
               (isProfiled() ? met == vm::feedback::kWalkedTable : subject.is(types::kTable))) {
        Attempt attempt(*this, true);
        const Ssa table = guardPointer(subject, types::kTable);
        requireNoMetamethod(attempt, table, vm::Metamethod::Iter);
        requireNoMetamethod(attempt, table, vm::Metamethod::Call);
        walk(vm::kWalksTable, first);
    } else if (mayGuess() && (met == vm::feedback::kOtherType ||
                              (subject.is(types::kFunction) && known == nullptr))) {
        // Calling `next` is as right as walking its table, only slower.
        guardPointer(subject, types::kFunction);
    } else if (!leaveIfUnvisited(met != 0)) {
        passValues(first, 3, 0);
        help(Helper::PrepareIteration, {outgoing(0, 3)});
        for (int index = 0; index < 3; ++index)
            reg(first + index) =
                Operand::boxed(load(Type::Tagged, ir.outgoing(), index * kSlotBytes, alias::kStack),
                               types::kAny | (index == 2 ? types::kCursor : 0));
    }
    if (isReachable)
        goTo(jumpTarget());
}

void Translator::enterBody(Ssa cursor, const Operand& key, const Operand& value) {
    const vm::Instruction now = current();
    const State before = state;
    reg(now.a - 1) = cursorOf(ir.bitcast(Type::Tagged, cursor));
    reg(now.a) = key;
    reg(now.a + 1) = value;
    for (int index = 2; index < now.c; ++index)
        reg(now.a + index) = Operand::nil();
    top->edges[jumpTarget()].push_back({ir.block(), std::exchange(state, before)});
}

// The next slot or entry if it is in use. Gaps, and the step from one part to the next, take a
// call.
void Translator::walkBeyondItems(Ssa table, Ssa cursor) {
    const auto volatileLoad = [&](Ssa base, Ssa index, int32_t offset) {
        backend::Memory memory = slotAt(base, index, alias::kItems, offset);
        memory.isVolatile = true;
        return Operand::boxed(ir.load(Type::Tagged, memory));
    };
    Attempt attempt(*this, false);
    const Ssa shape = shapeOf(table);
    const Ssa slot = plus(cursor, -int64_t{vm::kPastItems});
    const BlockId pastSlots =
        split(holds(Condition::Below, slot, widen(fixed(Type::I32, shape, offset::kKeyCount))));
    const Operand field = volatileLoad(slotsOf(table), slot, 0);
    attempt.prefer(opposite(hasType(field, types::kNil)));
    Operand name = volatileLoad(fixed(Type::I64, shape, offset::kKeyList), slot,
                                sizeof(vm::Storage) + sizeof(vm::Value));
    name.types = types::kString;
    enterBody(plus(cursor, 1), name, field);

    ir.setBlock(pastSlots);
    const Ssa hash = hashPartOf(table);
    const Ssa entry = plus(cursor, -int64_t{vm::kPastSlots});
    attempt.prefer(isSet(hash));
    attempt.prefer(holds(Condition::Below, entry,
                         widen(load(Type::I32, hash, offset::kHashUsed, alias::kSettled))));
    const Ssa pair = apply(Op::ShiftLeft, entry, 1);
    const Operand value = volatileLoad(hash, pair, sizeof(vm::HashPart) + sizeof(vm::Value));
    attempt.prefer(opposite(hasType(value, types::kNil)));
    enterBody(plus(cursor, 1), volatileLoad(hash, pair, sizeof(vm::HashPart)), value);
    attempt.enterFallback();
}

// Leaves the current block as the way out of the loop.
void Translator::walkTable(bool itemsOnly, bool isBeyondItemsRare) {
    const int variables = current().a;
    const Ssa table = pointerOf(reg(variables - 2), types::kTable);
    const Ssa cursor = bitsOf(reg(variables - 1));
    const Ssa next = plus(cursor, 1);
    Join noItem(*this);
    const BlockId pastEnd = split(holds(Condition::Below, next, arrayEndOf(table)));
    const Operand item =
        Operand::boxed(ir.load(Type::Tagged, slotAt(arrayOf(table), next, alias::kItems)));
    const BlockId hole = split(opposite(hasType(item, types::kNil)));
    enterBody(next, Operand::whole(next, {1, vm::Table::kMaxItems}),
              Operand::boxed(item.ssa, types::kAny & ~types::kNil));
    for (const BlockId block : {pastEnd, hole}) {
        ir.setBlock(block);
        noItem.add();
    }
    noItem.close();
    if (itemsOnly)
        return;

    if (isBeyondItemsRare) {
        guard(holds(Condition::AboveEqual, next, arrayEndOf(table)), Reason::Bounds);
        guard(isNull(ir.binary(Op::Or, hashPartOf(table),
                               widen(fixed(Type::I32, shapeOf(table), offset::kKeyCount)))),
              Reason::Shape);
        guard(hasType(Operand::boxed(load(Type::Tagged, arrayOf(table), 0, alias::kItems)),
                      types::kNil),
              Reason::Bounds);
        guard(holdsFor(Condition::Below, cursor, vm::kPastItems), Reason::Bounds);
        return;
    }
    const bool wasCold = ir.function()[ir.block()].cold;
    if (isProfiled())
        walkBeyondItems(table, cursor);
    const Ssa found = callC(Type::I64, direct::advance, {ir.context(), table, cursor},
                            alias::of(alias::kMailbox));
    const BlockId end = split(isSet(found));
    const auto fromMailbox = [&](int index) {
        return Operand::boxed(load(Type::Tagged, ir.context(),
                                   offset::kMailbox + index * kSlotBytes, alias::kMailbox),
                              types::kAny & ~types::kNil);
    };
    const Operand key = fromMailbox(0);
    enterBody(found, key, fromMailbox(1));
    // What follows the loop is as hot as what led to it.
    ir.setBlock(end);
    const BlockId after = ir.function().addBlock(wasCold);
    ir.jump(after);
    ir.setBlock(after);
}

void Translator::stepIteration() {
    const vm::Instruction now = current();
    const int exit = top->pc + 2;
    const Operand mark = reg(now.a - 3);
    if (mark.mayBe(types::kFalsy)) {
        real(now.a - 2);
        real(now.a - 1);
        const State before = state;
        const bool isRare =
            isProfiled() && mayGuess() && (feedback() & vm::feedback::kOutsideArray) == 0;
        for (const Types kind : {types::kNil, types::kFalse}) {
            if (!mark.mayBe(kind))
                continue;
            const BlockId other = mark.is(kind) ? BlockId() : split(hasType(mark, kind));
            walkTable(kind == types::kFalse, isRare);
            goTo(exit);
            if (!other.valid())
                return;
            ir.setBlock(other);
            state = before;
            isReachable = true;
        }
    }
    assign(now.a, mark);
    assign(now.a + vm::kFrameHeader, reg(now.a - 2));
    assign(now.a + vm::kFrameHeader + 1, reg(now.a - 1));
    vm::Proto* expected = knownProto(mark);
    if (expected != nullptr && isProfiled() && canInline(expected))
        inlineCall(expected, now.a, 2, now.c);
    else
        callFunction(now.a, 2, now.c, nullptr);
}

} // namespace kalua::jit
