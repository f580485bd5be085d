#include "a64/Conditions.h"

#include "ir/Semantics.h"

namespace kalua::backend::a64 {
namespace {

/// Unordered floats set C and V, so each of their conditions is one code too.
CondCode codeOf(Condition condition, bool onFloats) {
    switch (condition) {
    case Condition::Equal:
    case Condition::TestZero: return CondCode::kEQ;
    case Condition::Less: return onFloats ? CondCode::kMI : CondCode::kLT;
    case Condition::LessEqual: return onFloats ? CondCode::kLS : CondCode::kLE;
    case Condition::Greater: return CondCode::kGT;
    case Condition::GreaterEqual: return CondCode::kGE;
    case Condition::Below: return CondCode::kLO;
    case Condition::BelowEqual: return CondCode::kLS;
    case Condition::Above:
    case Condition::NotLessEqual: return CondCode::kHI;
    case Condition::AboveEqual: return CondCode::kHS;
    case Condition::NotLess: return CondCode::kPL;
    case Condition::NotGreater: return CondCode::kLE;
    case Condition::NotGreaterEqual: return CondCode::kLT;
    case Condition::Ordered: return CondCode::kVC;
    case Condition::Unordered: return CondCode::kVS;
    default: return CondCode::kNE;
    }
}

} // namespace

CondCode emitComparison(FunctionWriter& out, const NodeReader& in, const Node& node, bool when) {
    const Type type = node.inputType;
    const Reg a = typed(in.input(node, 0).reg, type);
    const MachineOperand& b = in.input(node, 1);
    const bool isTest = testsBits(node.condition);
    if (b.policy != Policy::Immediate) {
        out.put(isFloat(type) ? Inst::kIdFcmp_v
                : isTest      ? Inst::kIdTst
                              : Inst::kIdCmp,
                a, typed(b.reg, type));
    } else if (isTest) {
        out.put(Inst::kIdTst, a, Imm(in.ir()[b.value].immediate));
    } else {
        out.put(in.immediate(b) < 0 ? Inst::kIdCmn : Inst::kIdCmp, a,
                Imm(std::abs(in.immediate(b))));
    }
    return codeOf(when ? node.condition : negated(node.condition, type), isFloat(type));
}

// A test of zero, of the sign or of any one bit is part of the branch.
void emitBranch(FunctionWriter& out, const NodeReader& in, const Node& node, bool when,
                Label target) {
    if (in.input(node, 1).policy == Policy::Immediate) {
        const auto bits = static_cast<uint64_t>(in.ir()[in.input(node, 1).value].immediate);
        const Condition condition = when ? node.condition : negated(node.condition, node.inputType);
        const uint32_t width = bitWidth(node.inputType);
        const auto fuse = [&](Gap::Kind kind, uint32_t bit, bool ifSet) {
            out.addGap({kind, ifSet ? uint8_t{1} : uint8_t{0}, in.input(node, 0).reg,
                        static_cast<uint8_t>(bit), target});
        };
        if (bits == 0 && (condition == Condition::Equal || condition == Condition::NotEqual))
            return fuse(Gap::Kind::IfZero, width, condition == Condition::NotEqual);
        if (bits == 0 && (condition == Condition::Less || condition == Condition::GreaterEqual))
            return fuse(Gap::Kind::IfBitZero, width - 1, condition == Condition::Less);
        if (testsBits(condition) && std::has_single_bit(bits))
            return fuse(Gap::Kind::IfBitZero, std::countr_zero(bits),
                        condition == Condition::TestNonZero);
    }
    out.jumpIf(emitComparison(out, in, node, when), target);
}

void emitSelect(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const CondCode code = emitComparison(out, in, node, true);
    if (node.type != Type::V128)
        return out.putIf(code, isFloat(node.type) ? Inst::kIdFcsel_v : Inst::kIdCsel, result(node),
                         operand(in, node, 2), operand(in, node, 3));
    out.putIf(code, Inst::kIdCsetm, narrow(kScratch));
    out.put(Inst::kIdDup_v, vector(kVectorScratch).s4(), narrow(kScratch));
    out.blend(node.resultRegister, in.input(node, 2).reg, in.input(node, 3).reg);
}

} // namespace kalua::backend::a64
