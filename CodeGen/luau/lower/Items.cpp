#include "lower/Items.h"

#include "lower/Keys.h"
#include "lower/Metamethods.h"

namespace kalua::jit {

namespace {

constexpr vm::Feedback kOtherKeys = vm::feedback::kString | vm::feedback::kOtherType;

std::optional<size_t> virtualItem(const FrameState& frame, const Operand& object,
                                  const Operand& key) {
    if (!object.isVirtual() || !object.is(types::kTable) || !key.isConstant())
        return std::nullopt;
    const VirtualObject& table = frame.objectOf(object);
    const std::optional<Range> index = key.wholeRange();
    if (!index || index->low < 1 || static_cast<size_t>(index->low) > table.itemCount() ||
        !table.parts[0].is(types::kNil))
        return std::nullopt;
    return table.layout->count + index->low;
}

/// As `requireIndex`. A key that is needed again stays whole.
Ssa requireKey(Graph& g, Attempt& attempt, const Operand& key) {
    const vm::Instruction now = g.frame.current();
    const bool isNeededAgain = attempt.exits() && g.speculation.mayGuess() && !key.isConstant() &&
                               (now.a != now.c || now.op == Opcode::SetIndex) &&
                               isWorthKeepingWhole(g, g.frame.pc() + 1, now.c);
    return requireIndex(g, attempt, isNeededAgain ? learnWhole(g, key) : key);
}

/// That neither freezing nor a `__newindex` has a say in a store.
void requirePlainStore(Graph& g, Attempt& attempt, Ssa table) {
    VmBuilder& ir = g.ir;
    const vm::Feedback met = g.speculation.feedback();
    attempt.require(ir.isWritable(table), Reason::Metatable);
    if ((met & vm::feedback::kMetatable) != 0 ||
        (attempt.exits() &&
         (g.global.shapes.metamethodsInUse() & vm::bitOf(vm::Metamethod::NewIndex)) == 0))
        requireNoMetamethod(g, attempt, table, vm::Metamethod::NewIndex);
    else
        attempt.require(ir.isNull(ir.metatableOf(table)), Reason::Metatable);
}

/// Replaces, appends or clears an item.
void storeItem(Graph& g, Attempt& attempt, Ssa table, Ssa index, const Operand& value, Ssa bits) {
    VmBuilder& ir = g.ir;
    const vm::Feedback met = g.speculation.feedback();
    const bool clears = value.is(types::kNil) ||
                        (value.mayBe(types::kNil) && (met & vm::feedback::kStoredNil) != 0);
    Operand item = value;
    if (!clears) {
        attempt.require(ir.opposite(ir.hasType(value, types::kNil)), Reason::Type);
        item.types &= ~types::kNil;
    }

    const Ssa end = ir.arrayEndOf(table);
    const Ssa isInside = ir.holds(Condition::Below, index, end);
    if (attempt.exits() && (met & vm::feedback::kAppend) == 0) {
        g.exits.guard(isInside, Reason::Bounds);
    } else {
        const BlockId outside = ir.split(isInside, !g.speculation.isProfiled());
        const BlockId inside = ir.block();
        ir.setBlock(outside);
        attempt.prefer(ir.equal(index, end));
        appendItem(g, attempt, table, end, item, bits);
        attempt.addResult();
        ir.setBlock(inside);
    }
    if (clears) {
        const BlockId other =
            value.is(types::kNil) ? BlockId() : ir.split(ir.hasType(value, types::kNil));
        ir.callDirect(Type::Void, vm::clearItem, {ir.global(), table, ir.narrow(index)},
                      alias::of(alias::kItems) | alias::of(alias::kArrayEnd));
        if (other.valid()) {
            attempt.addResult();
            ir.setBlock(other);
        }
    }
    if (!value.is(types::kNil))
        storeValue(g, slotAt(ir.arrayOf(table), index, alias::kItems), table, value, bits);
}

} // namespace

void getIndex(Graph& g, Inliner& inliner, Operand key) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (const std::optional<size_t> part = virtualItem(frame, frame.reg(frame.current().b), key))
        return frame.setResult(frame.objectOf(frame.reg(frame.current().b)).parts[*part]);
    const vm::Feedback met = g.speculation.feedback();
    if ((met & vm::feedback::kNoPlainTable) != 0 &&
        inlineAccessHandler(g, inliner, Operand(frame.reg(frame.current().b)), key))
        return;
    const Operand object = g.objects.materializeRegister(frame.current().b);
    if (g.speculation.isCompact()) {
        const Ssa table = boxed(g, object);
        return frame.setResult(
            Operand::boxed(g.runtime.callRoutine(Routine::GetIndex, {table, boxed(g, key)})));
    }
    const auto fallback = [&] {
        const Ssa table = boxed(g, object);
        return Operand::boxed(g.runtime.callHelper(Helper::GetIndex, {table, storable(g, key)}));
    };
    const bool mayBeItem = key.mayBe(types::kNumber);
    if (!g.speculation.followsFeedback() || (met & vm::feedback::kNoPlainTable) != 0) {
        if (!mayBeItem || !object.mayBe(types::kTable) || (met & vm::feedback::kUserdata) != 0)
            return frame.setResult(fallback());
        Attempt attempt(g, OnFailure::FallBack);
        const Ssa table = requirePointer(g, attempt, object, types::kTable);
        const Ssa index = requireIndex(g, attempt, key);
        const Operand item = loadValue(g, requireItem(ir, table, index, attempt.preferring()));
        attempt.prefer(ir.isPresent(item));
        return frame.setResult(attempt.finish(item, fallback));
    }

    const Ssa table = guardPointer(g, object, types::kTable);
    if (!mayBeItem || (met & kOtherKeys) != 0)
        return frame.setResult(loadKey(g, table, key));
    if ((met & vm::feedback::kOutsideArray) != 0 && searchesKeys(g))
        return frame.setResult(loadSparseItem(g, table, key));
    const bool staysInside = (met & vm::feedback::kOutsideArray) == 0 && g.speculation.mayAssume();
    Attempt attempt(g, exitIf(staysInside));
    const Ssa index = requireKey(g, attempt, key);
    Operand item = loadValue(g, requireItem(ir, table, index, attempt.requiring(Reason::Bounds)));
    if (item.form == Form::Float && staysInside && g.speculation.mayGuess()) {
        g.exits.guard(ir.holds(Condition::Ordered, item.ssa, item.ssa), Reason::Type);
        item.types = types::kNumber;
    } else if ((met & vm::feedback::kMetatable) == 0 && g.speculation.mayGuess()) {
        g.exits.guard(ir.isNull(ir.metatableOf(table)), Reason::Metatable);
    } else {
        attempt.prefer(ir.opposite(ir.hasType(item, types::kNil)));
    }
    frame.setResult(attempt.finish(item, [&] { return lookUpKey(g, table, key); }));
}

void appendItem(Graph& g, Attempt& attempt, Ssa table, Ssa end, const Operand& value, Ssa bits) {
    extendArray(g.ir, table, end, value, attempt.preferring());
    storeValue(g, slotAt(g.ir.arrayOf(table), end, alias::kItems), table, value, bits);
}

void setIndex(Graph& g, Inliner& inliner, Operand key) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    if (const std::optional<size_t> part = virtualItem(frame, frame.reg(now.b), key);
        part && frame.storeInObject(frame.reg(now.b), *part, frame.reg(now.a)))
        return;
    if ((g.speculation.feedback() & vm::feedback::kNoPlainTable) != 0 &&
        inlineAccessHandler(g, inliner, Operand(frame.reg(now.b)), key, true))
        return;
    const Operand value = g.objects.materializeRegister(now.a);
    const Operand object = g.objects.materializeRegister(now.b);
    if (g.speculation.isCompact()) {
        g.runtime.callRoutine(Routine::SetIndex, {boxed(g, object), boxed(g, key), boxed(g, value)},
                              Type::Void);
        return;
    }
    const Ssa bits = storable(g, value);
    const auto fallback = [&] {
        const Ssa table = boxed(g, object);
        g.runtime.callHelper(Helper::SetIndex, {table, storable(g, key), bits});
        return Operand{};
    };
    const vm::Feedback met = g.speculation.feedback();
    if (!key.mayBe(types::kNumber) || !object.mayBe(types::kTable) ||
        (met & (kOtherKeys | vm::feedback::kUserdata)) != 0) {
        fallback();
        return;
    }

    Attempt attempt(
        g, exitIf(g.speculation.followsFeedback() && g.speculation.mayAssume() &&
                  (met & (vm::feedback::kNoPlainTable | vm::feedback::kOutsideArray)) == 0));
    const Ssa table = requirePointer(g, attempt, object, types::kTable);
    const Ssa index = requireKey(g, attempt, key);
    requirePlainStore(g, attempt, table);
    storeItem(g, attempt, table, index, value, bits);
    attempt.finish({}, fallback);
}

} // namespace kalua::jit
