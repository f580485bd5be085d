// Frames, calls and constants on arm64.
#include "a64/A64Emitter.h"

#include "a64/Encoding.h"
#include "ir/Semantics.h"
#include "support/Text.h"

#include <cmath>

namespace kalua::backend::a64 {
namespace {

/// `fmov` takes a sign, three bits of exponent and four of fraction.
bool isFloatImmediate(double value) {
    int exponent = 0;
    const double sixteenths = std::frexp(std::abs(value), &exponent) * 32;
    return std::isnormal(value) && exponent >= -2 && exponent <= 5 &&
           sixteenths == std::floor(sixteenths);
}

} // namespace

void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine) {
    A64Emitter(compilation, isa, machine).run();
}

A64Emitter::A64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
    : Emitter(compilation, isa, machine, asmjit::Arch::kAArch64, {gapSize, writeGap}) {}

std::string A64Emitter::gapText(const Gap& gap) const {
    return a64::gapText(gap);
}

void A64Emitter::emitPrologue() {
    if (machine_.isManaged()) {
        write_.store({kFrame, -8}, kLink);
    } else {
        stackBytes_ = alignedTo16(machine_.argumentBytes) + alignedTo16(machine_.frameBytes());
        incomingOffset_ = stackBytes_ + (hasFrameRecord() ? write_.save(registersToSave()) : 0);
        int64_t remaining = stackBytes_;
        for (; remaining > kProbeInterval; remaining -= kProbeInterval) {
            write_.computeAddress(kStack, {kStack, -int64_t{kProbeInterval}});
            write_.store({kStack}, 0);
        }
        write_.computeAddress(kStack, {kStack, -remaining});
        for (const Register reg : narrowParameters()) {
            emit_(Inst::kIdMov, narrow(reg), narrow(reg));
        }
    }
}

void A64Emitter::emitEpilogue() {
    write_.computeAddress(kStack, {kStack, stackBytes_});
    if (hasFrameRecord()) {
        write_.restore(registersToSave());
    }
    emit_(Inst::kIdRet, wide(kLink));
}

void A64Emitter::emitStackCheck(Label overflow) {
    write_.computeAddress(kScratch, {kFrame, int64_t{machine_.frameBytes()} + ir_.outgoingBytes});
    write_.load(kAssist, {kContext, managed_.stackLimit});
    emit_(Inst::kIdCmp, wide(kScratch), wide(kAssist));
    jumpIf(CondCode::kHI, overflow);
}

void A64Emitter::emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) {
    write_.loadInteger(kScratch, static_cast<uint64_t>(helper));
    write_.load(kAssist, stubEntry(stub));
    emit_(isCall ? Inst::kIdBlr : Inst::kIdBr, wide(kAssist));
}

// Nothing says that the runtime lies within reach of a branch.
void A64Emitter::emitCallAddress(uintptr_t target) {
    loadAddress(kScratch, target, {});
    emit_(Inst::kIdBlr, wide(kScratch));
}

/// Calls, or jumps to, the node's first input.
void A64Emitter::emitTransfer(const Node& node, bool isCall) {
    const MachineOperand& target = input(node, 0);
    const bool isImmediate = target.policy == Policy::Immediate;
    if (isImmediate && ir_[target.value].op == Op::Self) {
        return addGap({.kind = isCall ? Gap::Kind::Call : Gap::Kind::Jump, .target = entry_});
    }
    if (isImmediate) {
        build(kScratch, target.value);
    }
    emit_(isCall ? Inst::kIdBlr : Inst::kIdBr, wide(isImmediate ? kScratch : target.reg));
}

void A64Emitter::emitCall(const Node& node) {
    const Instruction& call = ir_[node.source];
    if (node.op == Op::CallManaged) {
        const int64_t distance = machine_.frameBytes() + call.immediate;
        write_.computeAddress(kFrame, {kFrame, distance});
        emitTransfer(node, true);
        markSafepoint();
        write_.computeAddress(kFrame, {kFrame, -distance});
    } else if (call.isSafepoint()) {
        write_.load(kScratch, sharedEntryOf(call));
        emit_(Inst::kIdBlr, wide(kScratch));
        markSafepoint();
    } else {
        emitTransfer(node, true);
    }
    if (node.type == Type::I32) {
        emit_(Inst::kIdMov, narrow(0), narrow(0));
    }
}

void A64Emitter::emitReturn(const Node& node) {
    if (!machine_.isManaged()) {
        return emitEpilogue();
    }
    if (!machine_.isRoutine()) {
        write_.load(kLink, {kFrame, -8});
    }
    if (node.op == Op::TailJump) {
        return emitTransfer(node, false);
    }
    if (node.inputCount == 2) {
        move(kFrame, kCallTarget, Type::I64);
    }
    emit_(Inst::kIdRet, wide(kLink));
}

void A64Emitter::loadPooled(Register reg, Label constant, uint32_t size, Value literal) {
    addGap({.kind = Gap::Kind::Literal,
            .reg = reg,
            .bit = static_cast<uint8_t>(8 * size),
            .target = constant});
    annotate(literal);
}

void A64Emitter::loadAddress(Register reg, uint64_t bits, Value literal) {
    loadPooled(reg, pooledAddress(bits), 8, literal);
}

void A64Emitter::loadConstant(Register reg, uint64_t bits, Type type, Value literal) {
    constexpr uint32_t kWorthBuilding = 2;
    if (!isVector(reg) && Writer::costOf(bits) <= kWorthBuilding) {
        write_.loadInteger(reg, bits);
    } else if (bits == 0) {
        emit_(Inst::kIdMovi_v, vector(reg).d2(), Imm(0));
    } else if (isVector(reg) && isFloat(type) && isFloatImmediate(floatValue(type, bits))) {
        emit_(Inst::kIdFmov_v, typed(reg, type), Imm(floatValue(type, bits)));
        if (emit_.isLogged()) {
            emit_.respell(toChars(floatValue(type, bits)));
        }
    } else {
        loadPooled(reg, pooledConstant(bits, byteSize(type)), byteSize(type), literal);
    }
}

} // namespace kalua::backend::a64
