// Indexing with a computed key, length, and concatenation.
#include "runtime/KeyedAccess.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

constexpr uint8_t kOtherKeys = vm::feedback::kString | vm::feedback::kOtherType;

} // namespace

std::optional<size_t> Translator::virtualItem(const Operand& object, const Operand& key) const {
    if (!object.isVirtual() || !object.is(types::kTable) || !key.isConstant())
        return std::nullopt;
    const VirtualObject& table = state.objects.at(object.object());
    const std::optional<Range> index = key.wholeRange();
    if (!index || index->low < 1 || static_cast<size_t>(index->low) > table.itemCount() ||
        !table.parts[0].is(types::kNil))
        return std::nullopt;
    return table.layout->count + index->low;
}

Operand Translator::lookUpKey(Ssa table, const Operand& key) {
    const Ssa value =
        callC(Type::Tagged, vm::tryLoadKey, {ir.global(), table, boxed(key)}, alias::kLookup);
    guard(holds(Condition::NotEqual, value, word(vm::Value::kAbsent)), Reason::Metatable);
    return Operand::boxed(value);
}

void Translator::getIndex(Operand key) {
    if (const std::optional<size_t> part = virtualItem(reg(current().b), key))
        return setResult(state.objects.at(reg(current().b).object()).parts[*part]);
    const uint8_t met = feedback();
    if ((met & vm::feedback::kNoTable) != 0 && inlineAccessHandler(Operand(reg(current().b)), key))
        return;
    const Operand object = real(current().b);
    if (isCompact()) {
        const Ssa table = boxed(object);
        return setResult(Operand::boxed(callRoutine(Routine::GetIndex, {table, boxed(key)})));
    }
    const auto fallback = [&] {
        const Ssa table = boxed(object);
        return Operand::boxed(help(Helper::GetIndex, {table, storable(key)}));
    };
    const bool mayBeItem = key.mayBe(types::kNumber);
    if (!speculates() || (met & vm::feedback::kNoTable) != 0) {
        if (!mayBeItem || !object.mayBe(types::kTable))
            return setResult(fallback());
        Attempt attempt(*this, false);
        const Ssa table = requirePointer(attempt, object, types::kTable);
        const Ssa index = requireIndex(attempt, key);
        attempt.prefer(holds(Condition::Below, index, arrayEndOf(table)));
        const Operand item = loadValue(slotAt(arrayOf(table), index, alias::kItems));
        attempt.prefer(item.form == Form::Float ? holds(Condition::Ordered, item.ssa, item.ssa)
                                                : opposite(hasType(item, types::kNil)));
        return setResult(attempt.finish(item, fallback));
    }

    const Ssa table = guardPointer(object, types::kTable);
    if (!mayBeItem || (met & kOtherKeys) != 0)
        return setResult(lookUpKey(table, key));
    const bool staysInside = (met & vm::feedback::kOutsideArray) == 0 && strikesAt(top->pc) <= 1;
    Attempt attempt(*this, staysInside);
    const Ssa index = requireIndex(attempt, key);
    attempt.require(holds(Condition::Below, index, arrayEndOf(table)), Reason::Bounds);
    Operand item = loadValue(slotAt(arrayOf(table), index, alias::kItems));
    if (item.form == Form::Float && staysInside && mayGuess()) {
        guard(holds(Condition::Ordered, item.ssa, item.ssa), Reason::Type);
        item.types = types::kNumber;
    } else if ((met & vm::feedback::kMetatable) == 0 && mayGuess()) {
        guard(isNull(metatableOf(table)), Reason::Metatable);
    } else {
        attempt.prefer(opposite(hasType(item, types::kNil)));
    }
    setResult(attempt.finish(item, [&] { return lookUpKey(table, key); }));
}

void Translator::appendItem(Attempt& attempt, Ssa table, Ssa end, const Operand& value, Ssa bits) {
    extendArray(table, end, value, [&](Ssa condition) { attempt.prefer(condition); });
    storeValue(slotAt(arrayOf(table), end, alias::kItems), table, value, bits);
}

void Translator::setIndex(Operand key) {
    const vm::Instruction now = current();
    if (const std::optional<size_t> part = virtualItem(reg(now.b), key);
        part && storeInObject(reg(now.b), *part, reg(now.a)))
        return;
    if ((feedback() & vm::feedback::kNoTable) != 0 &&
        inlineAccessHandler(Operand(reg(now.b)), key, true))
        return;
    const Operand value = real(now.a);
    const Operand object = real(now.b);
    if (isCompact()) {
        callRoutine(Routine::SetIndex, {boxed(object), boxed(key), boxed(value)}, Type::Void);
        return;
    }
    const Ssa bits = storable(value);
    const auto fallback = [&] {
        const Ssa table = boxed(object);
        help(Helper::SetIndex, {table, storable(key), bits});
        return Operand{};
    };
    const uint8_t met = feedback();
    if (!key.mayBe(types::kNumber) || !object.mayBe(types::kTable) || (met & kOtherKeys) != 0) {
        fallback();
        return;
    }

    Attempt attempt(*this, speculates() && strikesAt(top->pc) <= 1 &&
                               (met & (vm::feedback::kNoTable | vm::feedback::kOutsideArray)) == 0);
    const Ssa table = requirePointer(attempt, object, types::kTable);
    const Ssa index = requireIndex(attempt, key);
    attempt.require(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly), Reason::Metatable);
    if ((met & vm::feedback::kMetatable) != 0 ||
        (attempt.speculates &&
         (global.metamethodsInUse & vm::bitOf(vm::Metamethod::NewIndex)) == 0))
        requireNoMetamethod(attempt, table, vm::Metamethod::NewIndex);
    else
        attempt.require(isNull(metatableOf(table)), Reason::Metatable);

    const bool clears = value.is(types::kNil) ||
                        (value.mayBe(types::kNil) && (met & vm::feedback::kStoredNil) != 0);
    Operand item = value;
    if (!clears) {
        attempt.require(opposite(hasType(value, types::kNil)), Reason::Type);
        item.types &= ~types::kNil;
    }

    const Ssa end = arrayEndOf(table);
    const Ssa isInside = holds(Condition::Below, index, end);
    if (attempt.speculates && (met & vm::feedback::kAppend) == 0) {
        guard(isInside, Reason::Bounds);
    } else {
        const BlockId outside = split(isInside, !isProfiled());
        const BlockId inside = ir.block();
        ir.setBlock(outside);
        attempt.prefer(equal(index, end));
        appendItem(attempt, table, end, item, bits);
        attempt.join.add();
        ir.setBlock(inside);
    }
    if (clears) {
        const BlockId other =
            value.is(types::kNil) ? BlockId() : split(hasType(value, types::kNil));
        callC(Type::Void, vm::clearItem, {ir.global(), table, narrow(index)},
              alias::of(alias::kItems) | alias::of(alias::kArrayEnd));
        if (other.valid()) {
            attempt.join.add();
            ir.setBlock(other);
        }
    }
    if (!value.is(types::kNil))
        storeValue(slotAt(arrayOf(table), index, alias::kItems), table, value, bits);
    attempt.finish({}, fallback);
}

Operand Translator::lengthOfString(Ssa string) {
    return Operand::whole(widen(fixed(Type::I32, string, offset::kStringSize)), kSize);
}

// As vm::rawLength.
Operand Translator::lengthOfTable(Ssa table) {
    constexpr Range lengths{0, vm::Table::kMaxItems};
    Attempt attempt(*this, false);
    attempt.prefer(lacksHoles(table));
    return attempt.finish(Operand::whole(lastItemOf(table), lengths), [&] {
        return Operand::whole(widen(callC(Type::I32, vm::findBorder, {table}, 0)), lengths);
    });
}

void Translator::length() {
    if (feedback() == vm::feedback::kOtherType && inlineLengthHandler(Operand(reg(current().b))))
        return;
    const Operand value = real(current().b);
    const uint8_t met = feedback();
    if (value.isConstant() && value.is(types::kString))
        return setResult(Operand::constant(value.value().asString()->size));
    if (value.is(types::kString) || (met == vm::feedback::kString && mayGuess()))
        return setResult(lengthOfString(guardPointer(value, types::kString)));

    if (isCompact())
        return setResult(
            Operand::boxed(callRoutine(Routine::Length, {boxed(value)}), types::kNumber));

    Attempt attempt(*this, speculates() && met == 0 && mayGuess());
    if (!attempt.speculates && value.mayBe(types::kString)) {
        const BlockId other = split(hasType(value, types::kString));
        attempt.join.add(lengthOfString(pointerOf(value, types::kString)));
        ir.setBlock(other);
    }
    const Ssa table = requirePointer(attempt, value, types::kTable);
    requireNoMetamethod(attempt, table, vm::Metamethod::Len);
    setResult(attempt.finish(lengthOfTable(table), [&] {
        return Operand::number(help(Helper::Length, {boxed(value)}, alias::kAll, Type::F64));
    }));
}

void Translator::concatenate(Helper helper) {
    const vm::Instruction now = current();
    // With no metamethod in play, a join changes nothing and gives a string.
    const bool expectsText = speculates() && mayGuess() && feedback() == 0;
    constexpr Types text = types::kString | types::kNumber;
    bool isPlain = true;
    for (int index = now.b; index < now.b + now.c; ++index) {
        if (const Operand part = reg(index); expectsText && part.mayBe(text) && !part.is(text))
            guard(ir.binary(Op::Or, hasType(part, types::kString), hasType(part, types::kNumber)),
                  Reason::Type);
        else
            isPlain = isPlain && part.is(text);
    }
    passValues(now.b, now.c, 0);
    const bool mayCollect = !isPlain || !mayGuess() || isCompact();
    const Ssa joined =
        help(mayCollect ? helper : Helper::JoinText, {outgoing(0, now.c), ir.i32(now.c)},
             mayCollect ? alias::kAll : alias::kAllocation);
    if (!mayCollect)
        guard(holds(Condition::NotEqual, joined, word(vm::Value::kAbsent)), Reason::Memory);
    setResult(Operand::boxed(joined, isPlain || helper == Helper::Interpolate ? types::kString
                                                                              : types::kAny));
}

} // namespace kalua::jit
