#include "lower/Metamethods.h"

#include "execution/Calls.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "lower/Calls.h"

#include <utility>

namespace kalua::jit {

using vm::Metamethod;

namespace {

const vm::OperatorSite* operatorSite(Graph& g, Inliner& inliner) {
    FrameState& frame = g.frame;
    const vm::OperatorSite& met = cachesOf(g.global).operatorSiteOf(frame.proto(), frame.pc());
    const bool isUsable = g.speculation.guessesFromFeedback() && met.protoId == frame.proto()->id &&
                          met.instruction == frame.pc() && met.handler != nullptr &&
                          met.metatableLayout != nullptr && inliner.canInline(met.handler);
    return isUsable ? &met : nullptr;
}

Ssa guardMetatable(Graph& g, const Operand& owner) {
    VmBuilder& ir = g.ir;
    if (owner.isVirtual() && owner.is(types::kTable)) {
        const Operand known = g.frame.objectOf(owner).parts[0];
        g.exits.guard(ir.hasType(known, types::kTable), Reason::Metatable);
        return ir.pointerOf(known, types::kTable);
    }
    const Ssa metatable = ir.metatableOf(guardPointer(g, owner, types::kTable));
    g.exits.guard(ir.isSet(metatable), Reason::Metatable);
    return metatable;
}

// Checks that `owner` is a table whose metamethod is the one that this instruction last called,
// and gives it. No register may keep it, since the guards' snapshot is that of the instruction.
std::optional<Operand> guardHandler(Graph& g, Inliner& inliner, const Operand& owner,
                                    Metamethod method) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::OperatorSite* met = operatorSite(g, inliner);
    vm::String* name = g.global.names.of(method);
    const int slot = met != nullptr ? met->metatableLayout->find(name) : -1;
    if (slot < 0 || !owner.mayBe(types::kTable))
        return std::nullopt;
    g.exits.takeSnapshot();
    if (method != Metamethod::Call)
        guardRoomForHandler(g);
    const Ssa metatable = guardMetatable(g, owner);
    g.exits.guard(ir.equal(ir.layoutOf(metatable), ir.reference(met->metatableLayout)),
                  Reason::Metatable);
    const int spare = std::max<int>(frame.proto()->frameSize, frame.open.end);
    frame.reg(spare) = Operand::boxed(
        ir.load(Type::Tagged, ir.slotsOf(metatable), slot * kSlotBytes, alias::field(name)));
    guardCallee(g, spare, met->handler);
    return std::exchange(frame.reg(spare), {});
}

void inlineHandler(Graph& g, Inliner& inliner, const Operand& handler,
                   std::initializer_list<Operand> arguments) {
    FrameState& frame = g.frame;
    const int function = frame.proto()->frameSize + vm::Link::kSlowPathSlots;
    int slot = function + vm::kFrameHeader;
    for (const Operand& argument : arguments)
        frame.reg(slot++) = argument;
    frame.reg(function) = handler;
    inliner.inlineCall(cachesOf(g.global).operatorSiteOf(frame.proto(), frame.pc()).handler,
                       function, static_cast<int>(arguments.size()), 1, CallKind::Metamethod);
}

} // namespace

void guardRoomForHandler(Graph& g) {
    VmBuilder& ir = g.ir;
    const Ssa calls =
        ir.load(Type::I32, ir.context(), offset::kHostCalls, alias::kSettled, Access::U16);
    g.exits.guard(
        ir.holdsFor(Condition::Less, calls, vm::kMaxHostCalls - g.frame.inlinedMetamethods()),
        Reason::Bounds);
}

void guardPlainNumber(Graph& g, const Operand& operand) {
    g.exits.guard(g.ir.hasType(operand, types::kNumber), Reason::Type);
    g.exits.assume(Assumption::metatableOfType(g.global, LUA_TNUMBER));
    if (g.global.metatables[LUA_TNUMBER] != nullptr)
        g.exits.guard(g.ir.truth(false), Reason::Metatable);
}

bool inlineMetamethod(Graph& g, Inliner& inliner, Metamethod method, const Operand& a,
                      const Operand& b) {
    const vm::OperatorSite* met = operatorSite(g, inliner);
    if (met == nullptr ||
        (g.speculation.feedback() & ~vm::feedback::kNumber) != vm::feedback::kOtherType)
        return false;
    const std::optional<Operand> handler = guardHandler(g, inliner, met->isOnRight ? b : a, method);
    if (!handler)
        return false;
    if (met->isOnRight)
        guardPlainNumber(g, a);
    inlineHandler(g, inliner, *handler, {a, b});
    return true;
}

bool inlineJoinHandler(Graph& g, Inliner& inliner, const Operand& a, const Operand& b) {
    VmBuilder& ir = g.ir;
    const vm::OperatorSite* met = operatorSite(g, inliner);
    if (met == nullptr || g.speculation.feedback() != vm::feedback::kOtherType)
        return false;
    // Text on the left leaves the operator to the right one, unless its own type has a handler.
    vm::Table* ofStrings = g.global.metatables[LUA_TSTRING];
    vm::String* name = g.global.names.of(Metamethod::Concat);
    if (met->isOnRight) {
        if (ofStrings == nullptr || g.global.metatables[LUA_TNUMBER] != nullptr)
            return false;
        const vm::Inherited found = vm::findInherited(vm::Value::of(ofStrings), name);
        if (!found.isKnown || found.place != nullptr || !a.mayBe(types::kString | types::kNumber))
            return false;
    }
    const std::optional<Operand> handler =
        guardHandler(g, inliner, met->isOnRight ? b : a, Metamethod::Concat);
    if (!handler)
        return false;
    if (met->isOnRight) {
        g.exits.guard(
            ir.binary(Op::Or, ir.hasType(a, types::kString), ir.hasType(a, types::kNumber)),
            Reason::Type);
        g.exits.assume(Assumption::metatableOfType(g.global, LUA_TNUMBER));
        g.exits.assume(Assumption::metatableOfType(g.global, LUA_TSTRING));
        g.exits.assume({.kind = Assumption::Kind::Place, .table = ofStrings, .name = name});
    }
    ++g.applied.joinHandlers;
    inlineHandler(g, inliner, *handler, {a, b});
    return true;
}

// Both sides must have the same handler, which they do if they have the same metatable.
bool inlineComparison(Graph& g, Inliner& inliner, Metamethod method, const Operand& a,
                      const Operand& b, bool jumpsIf) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (g.speculation.feedback() != vm::feedback::kOtherType || !b.mayBe(types::kTable))
        return false;
    const std::optional<Operand> handler = guardHandler(g, inliner, a, method);
    if (!handler)
        return false;
    const Ssa left = guardMetatable(g, a);
    g.exits.guard(ir.equal(left, guardMetatable(g, b)), Reason::Metatable);
    inlineHandler(g, inliner, *handler, {a, b});
    if (frame.isReachable) {
        const Ssa fails = ir.hasType(frame.reg(frame.proto()->frameSize), types::kFalsy);
        frame.branchTo(jumpsIf ? ir.opposite(fails) : fails, frame.jumpTarget());
    }
    return true;
}

bool inlineLengthHandler(Graph& g, Inliner& inliner, const Operand& object) {
    const std::optional<Operand> handler = guardHandler(g, inliner, object, Metamethod::Len);
    if (!handler)
        return false;
    inlineHandler(g, inliner, *handler, {object, Operand::nil()});
    return true;
}

bool inlineAccessHandler(Graph& g, Inliner& inliner, const Operand& object, const Operand& key,
                         bool isStore) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (operatorSite(g, inliner) == nullptr || frame.current().op == Opcode::GetGlobal ||
        frame.current().op == Opcode::SetGlobal)
        return false;
    const Operand owner = g.objects.materialize(object);
    const std::optional<Operand> handler =
        guardHandler(g, inliner, owner, isStore ? Metamethod::NewIndex : Metamethod::Index);
    if (!handler)
        return false;
    const Ssa own =
        ir.callDirect(Type::Tagged, vm::rawGet,
                      {ir.global(), ir.pointerOf(owner, types::kTable), boxed(g, key)}, 0);
    g.exits.guard(ir.hasType(Operand::boxed(own), types::kNil), Reason::Shape);
    if (isStore)
        inlineHandler(g, inliner, *handler, {owner, key, frame.reg(frame.current().a)});
    else
        inlineHandler(g, inliner, *handler, {owner, key});
    return true;
}

bool inlineCallHandler(Graph& g, Inliner& inliner, int arguments, int wanted) {
    FrameState& frame = g.frame;
    const int function = frame.current().a;
    const std::optional<Operand> handler =
        guardHandler(g, inliner, Operand(frame.reg(function)), Metamethod::Call);
    if (!handler)
        return false;
    const int first = function + vm::kFrameHeader;
    for (int index = arguments; index > 0; --index)
        frame.reg(first + index) = Operand(frame.reg(first + index - 1));
    frame.reg(first) = Operand(frame.reg(function));
    frame.reg(function) = *handler;
    inliner.inlineCall(cachesOf(g.global).operatorSiteOf(frame.proto(), frame.pc()).handler,
                       function, arguments + 1, wanted, CallKind::Plain);
    return true;
}

} // namespace kalua::jit
