// Comparisons on arm64, and the branches and selects that they are fused with.
#include "a64/A64Emitter.h"

#include "a64/Encoding.h"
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

uint8_t hardwareCode(CondCode code) {
    return static_cast<uint8_t>(code) - static_cast<uint8_t>(CondCode::kEQ);
}

} // namespace

void A64Emitter::jumpIf(CondCode code, Label target) {
    addGap({.kind = Gap::Kind::IfFlags, .code = hardwareCode(code), .target = target});
}

void A64Emitter::nameCondition(CondCode code) {
    if (emit_.isLogged()) {
        emit_.respell(kConditionNames[hardwareCode(code)]);
    }
}

/// Gives the code that says whether the answer is `when`.
CondCode A64Emitter::emitComparison(const Node& node, bool when) {
    const Type type = node.inputType;
    const arm::Reg a = typed(input(node, 0).reg, type);
    const MachineOperand& b = input(node, 1);
    const bool isTest = testsBits(node.condition);
    if (b.policy != Policy::Immediate) {
        emit_(isFloat(type) ? Inst::kIdFcmp_v
              : isTest      ? Inst::kIdTst
                            : Inst::kIdCmp,
              a, typed(b.reg, type));
    } else if (isTest) {
        emit_(Inst::kIdTst, a, Imm(ir_[b.value].immediate));
    } else {
        emit_(immediate(b) < 0 ? Inst::kIdCmn : Inst::kIdCmp, a, Imm(std::abs(immediate(b))));
    }
    return codeOf(when ? node.condition : negated(node.condition, type), isFloat(type));
}

// A test of zero, of the sign or of any one bit is part of the branch.
void A64Emitter::emitBranch(const Node& node, bool when, Label target) {
    if (input(node, 1).policy == Policy::Immediate) {
        const auto bits = static_cast<uint64_t>(ir_[input(node, 1).value].immediate);
        const Condition condition = when ? node.condition : negated(node.condition, node.inputType);
        const uint32_t width = bitWidth(node.inputType);
        const auto fuse = [&](Gap::Kind kind, uint32_t bit, bool ifSet) {
            addGap({kind, ifSet ? uint8_t{1} : uint8_t{0}, input(node, 0).reg,
                    static_cast<uint8_t>(bit), target});
        };
        if (bits == 0 && (condition == Condition::Equal || condition == Condition::NotEqual)) {
            return fuse(Gap::Kind::IfZero, width, condition == Condition::NotEqual);
        }
        if (bits == 0 && (condition == Condition::Less || condition == Condition::GreaterEqual)) {
            return fuse(Gap::Kind::IfBitZero, width - 1, condition == Condition::Less);
        }
        if (testsBits(condition) && std::has_single_bit(bits)) {
            return fuse(Gap::Kind::IfBitZero, std::countr_zero(bits),
                        condition == Condition::TestNonZero);
        }
    }
    jumpIf(emitComparison(node, when), target);
}

void A64Emitter::emitSelect(const Node& node) {
    const CondCode code = emitComparison(node, true);
    if (node.type != Type::V128) {
        return putIf(code, isFloat(node.type) ? Inst::kIdFcsel_v : Inst::kIdCsel, result(node),
                     operand(node, 2), operand(node, 3));
    }
    putIf(code, Inst::kIdCsetm, narrow(kScratch));
    emit_(Inst::kIdDup_v, vector(kVectorScratch).s4(), narrow(kScratch));
    blend(node.resultRegister, input(node, 2).reg, input(node, 3).reg);
}

} // namespace kalua::backend::a64
