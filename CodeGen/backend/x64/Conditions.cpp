#include "x64/Conditions.h"

namespace kalua::backend::x64 {
namespace {

/// The flags that answer a comparison. Equality of floats takes two: unordered operands set the
/// parity flag, and give the answer `ifUnordered` whatever `code` says.
struct Flags {
    CondCode code;
    std::optional<bool> ifUnordered{};
};

CondCode integerCode(Condition condition) {
    switch (condition) {
    case Condition::Equal:
    case Condition::TestZero: return CondCode::kE;
    case Condition::Less: return CondCode::kL;
    case Condition::LessEqual: return CondCode::kLE;
    case Condition::Greater: return CondCode::kG;
    case Condition::GreaterEqual: return CondCode::kGE;
    case Condition::Below: return CondCode::kB;
    case Condition::BelowEqual: return CondCode::kBE;
    case Condition::Above: return CondCode::kA;
    case Condition::AboveEqual: return CondCode::kAE;
    default: return CondCode::kNE;
    }
}

/// Whether the node asks only if its input is zero, and the arithmetic just before it has said so.
bool hasZeroFlag(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Node* last = out.zeroFlagOf();
    return last != nullptr && last + 1 == &node && in.keepsFlags(node.moves) &&
           node.op != Op::Compare && last->result == in.input(node, 0).value &&
           (node.condition == Condition::Equal || node.condition == Condition::NotEqual);
}

/// Gives the flags that say whether the answer is `when`.
Flags emitComparison(FunctionWriter& out, const NodeReader& in, const Node& node, bool when) {
    const Type type = node.inputType;
    const Condition condition = when ? node.condition : negated(node.condition, type);
    asmjit::Operand a = operand(out, in, node, 0, type);
    const asmjit::Operand b = operand(out, in, node, 1, type);
    if (isFloat(type)) {
        out.compareFloats(in.input(node, 0).reg, b, type);
        // Selection has turned the "less" forms round.
        switch (condition) {
        case Condition::Equal: return a == b ? Flags{CondCode::kNP} : Flags{CondCode::kE, false};
        case Condition::NotEqual: return a == b ? Flags{CondCode::kP} : Flags{CondCode::kNE, true};
        case Condition::Greater: return {CondCode::kA};
        case Condition::GreaterEqual: return {CondCode::kAE};
        case Condition::NotGreater: return {CondCode::kBE};
        case Condition::NotGreaterEqual: return {CondCode::kB};
        case Condition::Ordered: return {CondCode::kNP};
        default: return {CondCode::kP};
        }
    }

    if (node.form == Form::TopBits) {
        // Unlike a shift by a constant, this needs no copy first.
        out.put(Inst::kIdRorx, wide(kScratch), a, Imm(48));
        out.put(Inst::kIdCmp, x86::gpw(kScratch), b);
        return {integerCode(condition)};
    }
    const bool isTest = testsBits(condition);
    const int64_t constant = adapter::isImmediate(b) ? b.as<Imm>().value() : -1;
    if (isTest && constant >= 0 && constant <= UINT8_MAX) {
        if (adapter::isMemory(a))
            a = adapter::resized(a.as<x86::Mem>(), 1);
        else
            a = x86::gpb(in.input(node, 0).reg);
    }
    if (isTest) {
        adapter::isMemory(b) ? out.put(Inst::kIdTest, b, a) : out.put(Inst::kIdTest, a, b);
    } else if (constant == 0 && adapter::isRegister(a)) {
        if (!hasZeroFlag(out, in, node))
            out.put(Inst::kIdTest, a, a);
    } else {
        out.put(Inst::kIdCmp, a, b);
    }
    return {integerCode(condition)};
}

} // namespace

void emitBranch(FunctionWriter& out, const NodeReader& in, const Node& node, bool when,
                Label target) {
    const Flags flags = emitComparison(out, in, node, when);
    if (!flags.ifUnordered)
        return out.jumpIf(flags.code, target);
    if (*flags.ifUnordered) {
        out.jumpIf(flags.code, target);
        return out.jumpIf(CondCode::kP, target);
    }
    const Label skip = out.newLabel();
    out.jumpIf(CondCode::kP, skip);
    out.jumpIf(flags.code, target);
    out.bind(skip);
}

void emitCompare(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    // Clearing the result first spares the `movzx`, and a wait for the register's old value.
    const bool clearsFirst = !in.readsRegister(node, 0, to) && !in.readsRegister(node, 1, to);
    if (clearsFirst)
        out.loadInteger(to, 0);
    const Flags flags = emitComparison(out, in, node, true);
    out.put(adapter::setIf(flags.code), x86::gpb(to));
    if (flags.ifUnordered) {
        out.put(*flags.ifUnordered ? Inst::kIdSetp : Inst::kIdSetnp, x86::gpb(kScratch));
        out.put(*flags.ifUnordered ? Inst::kIdOr : Inst::kIdAnd, x86::gpb(to), x86::gpb(kScratch));
    }
    if (!clearsFirst)
        out.put(Inst::kIdMovzx, narrow(to), x86::gpb(to));
}

// Starts from one value and overwrites it with the other under the condition.
void emitSelect(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Type type = node.type;
    const Register to = node.resultRegister;
    bool when = in.input(node, 2).reg != to;
    if (isFloat(node.inputType) &&
        (node.condition == Condition::Equal || node.condition == Condition::NotEqual))
        when = node.condition == Condition::NotEqual; // Two moves can make "or", but not "and".
    const Register chosen = in.input(node, when ? 2 : 3).reg;
    const Register work = chosen == to ? kScratch : to;
    const Flags flags = emitComparison(out, in, node, when);
    out.move(work, in.input(node, when ? 3 : 2).reg, type);
    out.put(adapter::moveIf(flags.code), general(work, type), general(chosen, type));
    if (flags.ifUnordered)
        out.put(Inst::kIdCmovp, general(work, type), general(chosen, type));
    out.move(to, work, type);
}

void emitFloatSelect(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    const Register ifTrue = in.input(node, 2).reg;
    const Register ifFalse = in.input(node, 3).reg;
    if (out.isModern() && node.inputType == node.type) {
        using Predicate = x86::VCmpImm;
        const Predicate predicate = [&] {
            switch (node.condition) {
            case Condition::Equal: return Predicate::kEQ_OQ;
            case Condition::NotEqual: return Predicate::kNEQ_UQ;
            case Condition::Greater: return Predicate::kGT_OQ;
            case Condition::GreaterEqual: return Predicate::kGE_OQ;
            case Condition::NotGreater: return Predicate::kNGT_UQ;
            case Condition::NotGreaterEqual: return Predicate::kNGE_UQ;
            case Condition::Ordered: return Predicate::kORD_Q;
            default: return Predicate::kUNORD_Q;
            }
        }();
        const bool isDouble = node.type == Type::F64;
        out.put(isDouble ? Inst::kIdVcmpsd : Inst::kIdVcmpss, xmm(out.vectorScratch()),
                xmm(in.input(node, 0).reg), operand(out, in, node, 1, node.type), Imm(predicate));
        return out.put(isDouble ? Inst::kIdVblendvpd : Inst::kIdVblendvps, xmm(to), xmm(ifFalse),
                       xmm(ifTrue), xmm(out.vectorScratch()));
    }
    const bool startsTrue = to == ifTrue;
    const bool compared = in.input(node, 0).reg == to || in.input(node, 1).reg == to;
    const Register work = compared && to != ifTrue && to != ifFalse ? out.vectorScratch() : to;
    const Label done = out.newLabel();
    out.move(work, startsTrue ? ifTrue : ifFalse, node.type);
    emitBranch(out, in, node, startsTrue, done);
    out.move(work, startsTrue ? ifFalse : ifTrue, node.type);
    out.bind(done);
    out.move(to, work, node.type);
}

} // namespace kalua::backend::x64
