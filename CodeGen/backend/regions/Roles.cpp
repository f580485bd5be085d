// Gives each step of a trace its role. A role is a hope that the gate then checks: that a load from
// a fixed place is not overwritten, and that the doubles behind an index are whole.
#include "passes/Effects.h"
#include "regions/Trace.h"

namespace kalua::backend {
namespace {

Value withoutCasts(const Function& function, Value value) {
    while (function[value].op == Op::Bitcast)
        value = function[value].operands[0];
    return value;
}

} // namespace

Value subjectOfNumberTest(const Function& function, Value condition, int depth) {
    constexpr uint64_t kMinusInfinity = 0xfff0'0000'0000'0000;
    constexpr int kDeepest = 4;
    const Instruction& test = function[condition];
    if (test.op == Op::Or && depth < kDeepest) {
        const Value subject = subjectOfNumberTest(function, test.operands[1], depth + 1);
        return subject.valid() ? subject
                               : subjectOfNumberTest(function, test.operands[0], depth + 1);
    }
    if (test.op != Op::Compare || function[test.operands[1]].op != Op::Constant ||
        !isWord(function[test.operands[0]].type))
        return {};
    const bool isAboveAll =
        static_cast<uint64_t>(function[test.operands[1]].immediate) > kMinusInfinity;
    return isAboveAll &&
                   (test.condition == Condition::Below || test.condition == Condition::NotEqual)
               ? test.operands[0]
               : Value();
}

void Trace::assignRoles() {
    for (Carried& carried : carried_)
        findVariable(carried);
    const std::span<bool> isIndex = findIndices();
    // A store that turns out irregular takes the role away from the loads of its class before it.
    // Roles only ever get worse, so each class costs at most one more round.
    AliasClasses scattered;
    for (bool isSettled = false; !isSettled;) {
        const AliasClasses before = scattered;
        for (const Value step : steps()) {
            Role& role = roles_[indexOf(step)];
            role = std::max(role, derive(step, isIndex[indexOf(step)], scattered));
            if (function_[step].op == Op::Store && !isRegular(step))
                scattered.set(function_[step].alias);
        }
        isSettled = scattered == before;
    }
    for (const Carried& carried : carried_)
        if (roleOf(carried.next) == Role::Poll)
            throw Obstacle{"the loop has an access that must not be moved"};
}

void Trace::findVariable(Carried& carried) const {
    const Instruction& next = function_[withoutCasts(function_, carried.next)];
    const bool subtracts = next.op == Op::Sub || next.op == Op::FloatSub;
    if ((!subtracts && next.op != Op::Add && next.op != Op::FloatAdd) || next.type == Type::F32)
        return;
    for (uint32_t side = 0; side < (subtracts ? 1 : 2); ++side) {
        const Value amount = next.operands[1 - side];
        const Value own = next.operands[side];
        const bool isOwn = next.type == Type::F64 ? withoutCasts(function_, own) == carried.now
                                                  : own == carried.now;
        if (isOwn && !isStep(amount) &&
            (next.type != Type::F64 || !isFraction(function_[amount]))) {
            carried.amount = amount;
            carried.subtracts = subtracts;
        }
    }
}

// Only the doubles that an address or the loop's test is computed from are expected to be whole.
std::span<bool> Trace::findIndices() const {
    const std::span<bool> isIndex = table<bool>();
    const auto mark = [&](Value value) {
        if (isStep(value))
            isIndex[indexOf(value)] = true;
    };
    mark(loopTest_);
    for (size_t position = steps().size(); position-- > 0;) {
        const Value step = steps()[position];
        const Instruction& instruction = function_[step];
        if (instruction.op == Op::Load || instruction.op == Op::Store)
            std::ranges::for_each(addressOf(instruction), mark);
        else if (isIndex[indexOf(step)])
            std::ranges::for_each(instruction.operands, mark);
    }
    return isIndex;
}

bool Trace::isRegular(Value access) const {
    return std::ranges::all_of(
        addressOf(function_[access]), [&](Value part) { return roleOf(part) <= Role::Linear; });
}

bool Trace::isStoredTo(Value load) const {
    const Instruction& read = function_[load];
    return std::ranges::any_of(accesses_, [&](Value access) {
        const Instruction& store = function_[access];
        return store.op == Op::Store && store.alias == read.alias &&
               store.immediate == read.immediate &&
               std::ranges::equal(addressOf(store), read.operands);
    });
}

/// `scattered` has the alias classes that irregular stores write.
Trace::Role Trace::derive(Value step, bool isIndex, AliasClasses scattered) const {
    const Instruction& instruction = function_[step];
    if (instruction.op == Op::Phi) {
        const Carried& carried = carriedAs(step);
        if (!carried.amount.valid())
            return carried.next == step ? Role::Invariant : Role::Data;
        if (isInteger(function_[carried.amount].type))
            return Role::Linear;
        return isIndex ? Role::Whole : Role::Data;
    }

    Role worst = instruction.isVolatile ? Role::Poll : Role::Invariant;
    uint32_t varying = 0;
    for (const Value operand : instruction.operands) {
        worst = std::max(worst, roleOf(operand));
        varying += isInvariant(operand) ? 0 : 1;
    }
    if (instruction.op == Op::Load || instruction.op == Op::Store) {
        if (worst == Role::Poll && varying != 0)
            throw Obstacle{"the loop has an access that must not be moved", instruction.origin};
        const bool isFixed =
            instruction.op == Op::Load && worst == Role::Invariant && !scattered[instruction.alias];
        return isFixed && !isStoredTo(step) ? worst : std::max(worst, Role::Data);
    }
    if (worst != Role::Linear && worst != Role::Whole)
        return worst;

    const auto from = [&](Role input, Role result, bool isExact = true) {
        const bool agree = std::ranges::all_of(instruction.operands, [&](Value operand) {
            return roleOf(operand) == input ||
                   (isInvariant(operand) &&
                    (input == Role::Linear || !isFraction(function_[operand])));
        });
        return agree && isExact ? result : Role::Data;
    };
    switch (instruction.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Neg:
    case Op::SignExtend:
    case Op::ZeroExtend:
    case Op::Truncate: return from(Role::Linear, Role::Linear);
    case Op::Mul: return from(Role::Linear, Role::Linear, varying == 1);
    case Op::ShiftLeft:
        return from(Role::Linear, Role::Linear,
                    function_[instruction.operands[1]].op == Op::Constant);
    case Op::IntToFloat: return from(Role::Linear, Role::Whole, instruction.type == Type::F64);
    case Op::FloatToInt: return from(Role::Whole, Role::Linear);
    case Op::FloatAdd:
    case Op::FloatSub: return from(Role::Whole, Role::Whole, isIndex);
    case Op::FloatMul: return from(Role::Whole, Role::Whole, isIndex && varying == 1);
    case Op::Bitcast:
        return worst == Role::Whole || isInteger(instruction.type) ? worst : Role::Data;
    default: return Role::Data;
    }
}

} // namespace kalua::backend
