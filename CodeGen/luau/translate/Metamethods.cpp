// Inlining of metamethods. The interpreter notes the Luau function that an instruction last called,
// and the layout of the metatable that had it. After an exit from within, the driver finishes the
// instruction with the function's result.
#include "runtime/Calls.h"
#include "runtime/Operations.h"
#include "translate/Translator.h"

namespace kalua::jit {

using vm::Metamethod;

const vm::Global::OperatorSite* Translator::operatorSite() const {
    const vm::Global::OperatorSite& met = global.operatorSiteOf(top->proto, top->pc);
    const bool isUsable = isProfiled() && mayGuess() && met.protoId == top->proto->id &&
                          met.instruction == top->pc && met.handler != nullptr &&
                          met.metatableLayout != nullptr && canInline(met.handler);
    return isUsable ? &met : nullptr;
}

Ssa Translator::guardMetatable(const Operand& owner) {
    if (owner.isVirtual() && owner.is(types::kTable)) {
        const Operand known = state.objects.at(owner.object()).parts[0];
        guard(hasType(known, types::kTable), Reason::Metatable);
        return pointerOf(known, types::kTable);
    }
    const Ssa metatable = metatableOf(guardPointer(owner, types::kTable));
    guard(isSet(metatable), Reason::Metatable);
    return metatable;
}

// Checks that `owner` is a table whose metamethod is the one that this instruction last called,
// and gives it. No register may keep it, since the guards' snapshot is that of the instruction.
std::optional<Operand> Translator::guardHandler(const Operand& owner, Metamethod method) {
    const vm::Global::OperatorSite* met = operatorSite();
    vm::String* name = global.metamethodNames[static_cast<size_t>(method)];
    const int slot = met != nullptr ? met->metatableLayout->find(name) : -1;
    if (slot < 0 || !owner.mayBe(types::kTable))
        return std::nullopt;
    takeSnapshot();
    // The interpreter calls it through C, and raises the error for too many such calls.
    if (method != Metamethod::Call)
        guard(holdsFor(
                  Condition::Less,
                  load(Type::I32, ir.context(), offset::kHostCalls, alias::kSettled, Access::U16),
                  vm::kMaxHostCalls - inlinedMetamethods()),
              Reason::Bounds);
    const Ssa metatable = guardMetatable(owner);
    guard(equal(layoutOf(metatable), reference(met->metatableLayout)), Reason::Metatable);
    const int spare = std::max<int>(top->proto->frameSize, open.end);
    reg(spare) = Operand::boxed(
        load(Type::Tagged, slotsOf(metatable), slot * kSlotBytes, alias::field(name)));
    guardCallee(spare, met->handler);
    return std::exchange(reg(spare), {});
}

void Translator::inlineHandler(const Operand& handler, std::initializer_list<Operand> arguments) {
    const int function = top->proto->frameSize + vm::Link::kSlowPathSlots;
    int slot = function + vm::kFrameHeader;
    for (const Operand& argument : arguments)
        reg(slot++) = argument;
    reg(function) = handler;
    inlineCall(global.operatorSiteOf(top->proto, top->pc).handler, function,
               static_cast<int>(arguments.size()), 1, CallKind::Metamethod);
}

bool Translator::inlineMetamethod(Metamethod method, const Operand& a, const Operand& b) {
    const vm::Global::OperatorSite* met = operatorSite();
    if (met == nullptr || (feedback() & ~vm::feedback::kNumber) != vm::feedback::kOtherType)
        return false;
    const std::optional<Operand> handler = guardHandler(met->isOnRight ? b : a, method);
    if (!handler)
        return false;
    if (met->isOnRight) {
        guard(hasType(a, types::kNumber), Reason::Type);
        assume(Assumption::metatableOfType(global, LUA_TNUMBER));
        if (global.metatables[LUA_TNUMBER] != nullptr)
            guard(truth(false), Reason::Metatable);
    }
    inlineHandler(*handler, {a, b});
    return true;
}

// Both sides must have the same handler, which they do if they have the same metatable.
bool Translator::inlineComparison(Metamethod method, const Operand& a, const Operand& b,
                                  bool jumpsIf) {
    if (feedback() != vm::feedback::kOtherType || !b.mayBe(types::kTable))
        return false;
    const std::optional<Operand> handler = guardHandler(a, method);
    if (!handler)
        return false;
    const Ssa left = guardMetatable(a);
    guard(equal(left, guardMetatable(b)), Reason::Metatable);
    inlineHandler(*handler, {a, b});
    if (isReachable) {
        const Ssa fails = hasType(reg(top->proto->frameSize), types::kFalsy);
        branchTo(jumpsIf ? opposite(fails) : fails, jumpTarget());
    }
    return true;
}

bool Translator::inlineLengthHandler(const Operand& object) {
    const std::optional<Operand> handler = guardHandler(object, Metamethod::Len);
    if (!handler)
        return false;
    inlineHandler(*handler, {object, Operand::nil()});
    return true;
}

bool Translator::inlineAccessHandler(const Operand& object, const Operand& key, bool isStore) {
    if (operatorSite() == nullptr || current().op == Opcode::GetGlobal ||
        current().op == Opcode::SetGlobal)
        return false;
    const Operand owner = materialize(object);
    const std::optional<Operand> handler =
        guardHandler(owner, isStore ? Metamethod::NewIndex : Metamethod::Index);
    if (!handler)
        return false;
    const Ssa own = callC(Type::Tagged, vm::rawGet,
                          {ir.global(), pointerOf(owner, types::kTable), boxed(key)}, 0);
    guard(hasType(Operand::boxed(own), types::kNil), Reason::Shape);
    if (isStore)
        inlineHandler(*handler, {owner, key, reg(current().a)});
    else
        inlineHandler(*handler, {owner, key});
    return true;
}

bool Translator::inlineCallHandler(int arguments, int wanted) {
    const int function = current().a;
    const std::optional<Operand> handler = guardHandler(Operand(reg(function)), Metamethod::Call);
    if (!handler)
        return false;
    const int first = function + vm::kFrameHeader;
    for (int index = arguments; index > 0; --index)
        reg(first + index) = Operand(reg(first + index - 1));
    reg(first) = Operand(reg(function));
    reg(function) = *handler;
    inlineCall(global.operatorSiteOf(top->proto, top->pc).handler, function, arguments + 1, wanted);
    return true;
}

} // namespace kalua::jit
