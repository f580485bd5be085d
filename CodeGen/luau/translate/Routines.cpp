// Static mode compiles all of a program, most of which runs seldom or spends its time in calls. So
// except in loops that make no call, a lookup is a call of a few bytes to one of these routines
// rather than a hundred bytes in line. Each mirrors the interpreter's fast path, and hands the rest
// over to the helper that the inline form falls back on.
#include "translate/Routines.h"

namespace kalua::jit {

namespace {

class RoutineWriter : Emitter {
public:
    RoutineWriter(backend::Function& function, NativeCode& unused) : Emitter(function, unused) {}

    void write(Routine routine) {
        switch (routine) {
        case Routine::Enter: return enter();
        case Routine::Call: return call();
        case Routine::GetField: return getField(parameter(0), siteAt(parameter(1)), false);
        case Routine::GetMethod: return getField(parameter(0), siteAt(parameter(1)), true);
        case Routine::SetField: return setField(parameter(0), siteAt(parameter(1)), parameter(2));
        case Routine::GetGlobal: return getField(globals(), siteAt(parameter(0)), false);
        case Routine::SetGlobal: return setField(globals(), siteAt(parameter(1)), parameter(0));
        case Routine::GetImport: return getImport();
        case Routine::GetIndex: return getIndex();
        case Routine::SetIndex: return setIndex();
        case Routine::Length: return length();
        case Routine::Equal: return compare();
        }
    }

private:
    Ssa parameter(uint32_t index) { return ir.parameter(index); }

    /// Continues where `condition` holds, and goes to `otherwise` where it does not.
    void require(Ssa condition, BlockId otherwise) {
        const BlockId next = ir.newBlock();
        ir.branch(condition, next, otherwise);
        ir.setBlock(next);
    }
    void require(Ssa condition) { require(condition, slow); }

    void handOver(BlockId block, Helper helper, std::initializer_list<Ssa> operands) {
        ir.setBlock(block);
        postOperands(operands);
        ir.handOver(offsetOf(helper));
    }

    Ssa callerClosure() {
        return pointerOf(Operand::boxed(load(Type::Tagged, ir.frame(),
                                             vm::kClosureSlot * kSlotBytes, alias::kStack)),
                         types::kFunction);
    }
    Ssa environment() {
        return load(Type::Ref, callerClosure(), offset::kEnvironment, alias::kSettled);
    }
    Ssa globals() { return tag(environment(), vm::Tag::Table); }
    Ssa siteAt(Ssa distance) {
        const Ssa proto = fixed(Type::I64, callerClosure(), offset::kProto);
        return add(fixed(Type::I64, proto, offset::kSites), distance);
    }
    Ssa cached(Ssa cache, int32_t field) { return load(Type::I64, cache, field, alias::kCaches); }

    Ssa requireTable(Ssa value) {
        require(hasTag(value, vm::Tag::Table));
        return pointerOf(Operand::boxed(value), types::kTable);
    }

    Ssa requireIndex(Ssa key) {
        const Ssa number = ir.bitcast(Type::F64, key);
        const Ssa index = ir.unary(Op::FloatToInt, Type::I64, number);
        require(equal(ir.unary(Op::IntToFloat, Type::F64, index), number));
        return index;
    }

    void requireNoMetamethod(Ssa table, vm::Metamethod method) {
        const Ssa metatable = metatableOf(table);
        const BlockId plain = ir.newBlock();
        require(isSet(metatable), plain);
        ir.branch(lacksMetamethods(metatable, vm::bitOf(method)), plain, slow);
        ir.setBlock(plain);
    }

    void returnAfterStore(Ssa table, Ssa value) {
        const BlockId done = ir.newBlock();
        require(opposite(lacksFlags(table, vm::flag::kClean, alias::kBarrier)), done);
        require(holdsFor(Condition::AboveEqual, apply(Op::ShiftRight, value, vm::kTagShift),
                         static_cast<int>(vm::Tag::Vector)),
                done);
        handOver(ir.block(), Helper::WriteBarrier, {table, value});
        ir.setBlock(done);
        ir.ret();
    }

    void enter() {
        const Ssa closure = parameter(0);
        const Ssa callsLeft =
            plus(load(Type::I32, ir.context(), offset::kCallsLeft, alias::kThread), -1);
        store(ir.context(), offset::kCallsLeft, alias::kThread, callsLeft);
        require(holdsFor(Condition::GreaterEqual, callsLeft, kMaxInlineDepth));
        const BlockId due = ir.newColdBlock();
        const BlockId polled = ir.newBlock();
        ir.branch(isSet(isPollDue(true)), due, polled);
        ir.setBlock(due);
        ir.branch(spendsLastCredit(), slow, polled);
        ir.setBlock(polled);
        const Ssa proto = fixed(Type::I64, closure, offset::kProto);
        const Ssa extent = widen(load(Type::I32, proto, offset::kFrameExtent, alias::kSettled));
        require(holds(Condition::BelowEqual, add(ir.frame(), apply(Op::ShiftLeft, extent, 3)),
                      load(Type::I64, ir.context(), offset::kStackEnd, alias::kThread)));

        const Ssa wanted = fixed(Type::I32, proto, offset::kParameterCount, Access::U8);
        const BlockId filling = ir.newColdBlock();
        const BlockId done = ir.newBlock();
        const Ssa next = ir.phi(filling, Type::I32);
        ir.branch(holds(Condition::Less, parameter(1), wanted), filling, done);
        ir.addPhiInput(next, parameter(1));
        ir.setBlock(filling);
        ir.store(slotAt(ir.frame(), next, alias::kStack), tagged(vm::Value::nil()));
        const Ssa after = plus(next, 1);
        ir.addPhiInput(next, after);
        ir.branch(holds(Condition::Less, after, wanted), filling, done);
        ir.setBlock(done);
        ir.ret(closure);
        handOver(slow, Helper::EnterAndPoll, {parameter(1)});
    }

    void call() {
        const Ssa callee = parameter(0);
        store(ir.frame(), vm::kClosureSlot * kSlotBytes, alias::kStack, callee);
        require(hasTag(callee, vm::Tag::Function));
        const Ssa closure = pointerOf(Operand::boxed(callee), types::kFunction);
        const Ssa proto = fixed(Type::I64, closure, offset::kProto);
        ir.tailJump(load(Type::I64, proto, offset::kEntry, alias::kSettled), closure, parameter(1));
        ir.setBlock(slow);
        ir.tailJump(fixed(Type::I64, ir.global(), offset::kRoutines + kRoutineCount * kSlotBytes),
                    callee, parameter(1));
    }

    void returnCached(Ssa table, Ssa cache, bool isMethod) {
        const Ssa place = ir.binary(Op::And, slotsOf(table), cached(cache, offset::kCacheMask));
        const Ssa value =
            load(Type::Tagged, add(place, cached(cache, offset::kCacheOffset)), 0, alias::kItems);
        require(holds(Condition::NotEqual, value,
                      isMethod ? word(vm::Value::kNil) : cached(cache, offset::kCacheRetryOn)));
        ir.ret(value);
    }

    void getField(Ssa object, Ssa site, bool isMethod) {
        const Ssa table = requireTable(object);
        const BlockId otherShape = ir.newColdBlock();
        require(equal(cached(site, offset::kCacheShape), shapeOf(table)), otherShape);
        returnCached(table, site, isMethod);

        // An empty cache is left to the helper to fill.
        ir.setBlock(otherShape);
        require(isSet(cached(site, offset::kCacheShape)));
        const Ssa shared = sharedLoadOf(shapeOf(table), cached(site, offset::kCacheName));
        require(equal(cached(shared, offset::kCacheName), cached(site, offset::kCacheName)));
        require(equal(cached(shared, offset::kCacheShape), shapeOf(table)));
        returnCached(table, shared, isMethod);
        if (isMethod)
            handOver(slow, Helper::GetMethod, {object, site, word(0), word(0)});
        else
            handOver(slow, Helper::GetField, {object, site});
    }

    // As vm::storeCached.
    void setField(Ssa object, Ssa site, Ssa value) {
        // The operands wait there from the start, since there are few registers.
        postOperands({object, site, value});
        const Ssa table = requireTable(object);
        require(equal(cached(site, offset::kCacheShape), shapeOf(table)));
        requireNoMetamethod(table, vm::Metamethod::NewIndex);
        const BlockId grows = ir.newBlock();
        const BlockId ready = ir.newBlock();
        require(equal(cached(site, offset::kCacheBecomes), shapeOf(table)), grows);
        ir.branch(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly), ready, slow);
        ir.setBlock(grows);
        requireRoomForKey(table, cached(site, offset::kCacheOffset),
                          [&](Ssa condition) { require(condition); });
        store(table, offset::kShape, alias::kShape, cached(site, offset::kCacheBecomes));
        ir.jump(ready);
        ir.setBlock(ready);
        store(add(slotsOf(table), cached(site, offset::kCacheOffset)), 0, alias::kItems, value);
        returnAfterStore(table, value);
        handOver(slow, Helper::SetField, {});
    }

    void getImport() {
        const Ssa cache = siteAt(parameter(0));
        const Ssa table = environment();
        require(equal(cached(cache, offset::kImportEnvironment), table));
        ir.ret(load(Type::Tagged, cache, offset::kImportValue, alias::kCaches));
        handOver(slow, Helper::GetImport, {table, cache});
    }

    void getIndex() {
        const Ssa table = requireTable(parameter(0));
        const Ssa index = requireIndex(parameter(1));
        require(holds(Condition::Below, index, arrayEndOf(table)));
        const Ssa item = ir.load(Type::Tagged, slotAt(arrayOf(table), index, alias::kItems));
        require(opposite(hasType(Operand::boxed(item), types::kNil)));
        ir.ret(item);
        handOver(slow, Helper::GetIndex, {parameter(0), parameter(1)});
    }

    void setIndex() {
        const Ssa value = parameter(2);
        postOperands({parameter(0), parameter(1), value});
        const Ssa table = requireTable(parameter(0));
        const Ssa index = requireIndex(parameter(1));
        require(opposite(hasType(Operand::boxed(value), types::kNil)));
        require(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly));
        requireNoMetamethod(table, vm::Metamethod::NewIndex);
        const BlockId inside = ir.newBlock();
        require(holds(Condition::AboveEqual, index, arrayEndOf(table)), inside);
        require(equal(index, arrayEndOf(table)));
        extendArray(table, index, Operand::boxed(value, types::kAny & ~types::kNil),
                    [&](Ssa holds) { require(holds); });
        ir.jump(inside);
        ir.setBlock(inside);
        ir.store(slotAt(arrayOf(table), index, alias::kItems), value);
        returnAfterStore(table, value);
        handOver(slow, Helper::SetIndex, {});
    }

    void length() {
        const Operand value = Operand::boxed(parameter(0));
        const auto give = [&](Ssa count) {
            ir.ret(ir.bitcast(Type::Tagged, ir.unary(Op::IntToFloat, Type::F64, count)));
        };
        const BlockId other = ir.newBlock();
        require(hasType(value, types::kString), other);
        give(fixed(Type::I32, pointerOf(value, types::kString), offset::kStringSize));
        ir.setBlock(other);
        const Ssa table = requireTable(value.ssa);
        requireNoMetamethod(table, vm::Metamethod::Len);
        require(lacksHoles(table));
        give(lastItemOf(table));
        handOver(slow, Helper::Length, {value.ssa});
    }

    void compare() {
        const Operand a = Operand::boxed(parameter(0));
        const Operand b = Operand::boxed(parameter(1));
        const BlockId noNumber = ir.newBlock();
        const BlockId noTable = ir.newBlock();
        const BlockId byBits = ir.newBlock();
        require(hasType(a, types::kNumber), noNumber);
        ir.ret(equal(floatOf(a), floatOf(b)));
        ir.setBlock(noNumber);
        require(hasType(a, types::kTable), noTable);
        requireNoMetamethod(pointerOf(a, types::kTable), vm::Metamethod::Eq);
        ir.jump(byBits);
        // The tags from Function up are equal by their bits, and so are short strings.
        ir.setBlock(noTable);
        require(holds(Condition::Below, a.ssa, word(vm::tagBits(vm::Tag::Function))), byBits);
        require(hasType(a, types::kString));
        const Ssa size = fixed(Type::I32, pointerOf(a, types::kString), offset::kStringSize);
        ir.branch(holdsFor(Condition::BelowEqual, size, vm::String::kMaxShort), byBits, slow);
        ir.setBlock(byBits);
        ir.ret(equal(a.ssa, b.ssa));
        handOver(slow, Helper::Compare, {a.ssa, b.ssa, word(static_cast<int>(vm::Metamethod::Eq))});
    }

    BlockId slow = ir.newColdBlock();
};

std::pair<std::vector<Type>, Type> signatureOf(Routine routine) {
    using enum Type;
    switch (routine) {
    case Routine::Enter: return {{Ref, I32}, Ref};
    case Routine::Call: return {{Tagged, I32}, Tagged};
    case Routine::GetField:
    case Routine::GetMethod: return {{Tagged, I64}, Tagged};
    case Routine::SetField: return {{Tagged, I64, Tagged}, Void};
    case Routine::GetGlobal:
    case Routine::GetImport: return {{I64}, Tagged};
    case Routine::SetGlobal: return {{Tagged, I64}, Void};
    case Routine::GetIndex: return {{Tagged, Tagged}, Tagged};
    case Routine::SetIndex: return {{Tagged, Tagged, Tagged}, Void};
    case Routine::Length: return {{Tagged}, Tagged};
    case Routine::Equal: return {{Tagged, Tagged}, I32};
    }
    return {};
}

} // namespace

std::unique_ptr<backend::Function> buildRoutine(Routine routine) {
    auto [parameters, result] = signatureOf(routine);
    auto function = std::make_unique<backend::Function>("routine", backend::Convention::Routine,
                                                        std::move(parameters), result);
    NativeCode unused;
    RoutineWriter(*function, unused).write(routine);
    return function;
}

} // namespace kalua::jit
