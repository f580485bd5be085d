// The kernels through asmjit's Compiler, which allocates registers but does not optimize: each
// operation becomes the obvious instructions on a new virtual register.
#include "Writer.h"

#if defined(__x86_64__) && !defined(KALUA_WITHOUT_ASMJIT_COMPILER)

#include <asmjit/x86.h>

namespace kalua::bench {
namespace {

namespace x86 = asmjit::x86;
using asmjit::Operand;
using x86::Inst::Id;

using Signature = asmjit::FuncSignatureT<int64_t, void*, int64_t>;

class AsmjitWriter final : public Writer {
public:
    explicit AsmjitWriter(asmjit::CodeHolder& code)
        : compiler_(&code), function_(compiler_.addFunc(Signature())) {
        for (const uint32_t index : {0, 1})
            function_->setArg(index, registerOf(keep(compiler_.newInt64())));
    }

    /// Gives the number of stores to spill slots, which are all that lies at the stack pointer.
    int finish() {
        compiler_.endFunc();
        if (compiler_.finalize() != asmjit::kErrorOk)
            throw std::runtime_error("asmjit refused a kernel");
        int spills = 0;
        for (auto* node = compiler_.firstNode(); node != nullptr; node = node->next()) {
            const auto* instruction = node->isInst() ? node->as<asmjit::InstNode>() : nullptr;
            if (instruction != nullptr && instruction->opCount() == 2 &&
                instruction->id() != Id::kIdCmp && instruction->op(0).isMem() &&
                instruction->op(0).as<x86::Mem>().baseId() == x86::Gp::kIdSp)
                ++spills;
        }
        return spills;
    }

    Value parameter(uint32_t index) override { return {index}; }
    Value integer(int64_t number) override {
        const Value constant = keep(asmjit::Imm(number));
        return number == static_cast<int32_t>(number) ? constant : copy(constant);
    }
    Value real(double number) override {
        const x86::Xmm result = compiler_.newXmmSd();
        compiler_.movsd(result, compiler_.newDoubleConst(asmjit::ConstPoolScope::kLocal, number));
        return keep(result);
    }
    Value binary(Binary operation, Value a, Value b) override {
        const Value result = copy(a);
        compiler_.emit(instructionFor(operation, isReal(a)), operands_[result.id], operands_[b.id]);
        return result;
    }
    Value toReal(Value a) override {
        const x86::Xmm result = compiler_.newXmmSd();
        compiler_.xorps(result, result);
        compiler_.cvtsi2sd(result, registerOf(a));
        return keep(result);
    }
    Value toInteger(Value a) override {
        const x86::Gp result = compiler_.newInt64();
        compiler_.emit(Id::kIdCvttsd2si, result, operands_[a.id]);
        return keep(result);
    }
    Variable variable(Value initial) override { return {copy(initial).id}; }
    /// No kernel uses a value that it read from a variable after setting that variable.
    Value get(Variable variable) override { return {variable.id}; }
    void set(Variable variable, Value value) override { move(get(variable), value); }

    Value load(Element element, Value array, Value index) override {
        const Value result = fresh(element == Element::Real);
        compiler_.emit(element == Element::Real   ? Id::kIdMovsd
                       : element == Element::Byte ? Id::kIdMovzx
                                                  : Id::kIdMov,
                       operands_[result.id], at(element, array, index));
        return result;
    }
    void store(Element element, Value array, Value index, Value value) override {
        Operand source = operands_[value.id];
        if (element == Element::Byte && source.isReg())
            source = source.as<x86::Gp>().r8();
        compiler_.emit(isReal(value) ? Id::kIdMovsd : Id::kIdMov, at(element, array, index),
                       source);
    }
    Value recurse(Value data, Value n) override {
        const std::array arguments = {registerOf(data), registerOf(n)};
        asmjit::InvokeNode* call = nullptr;
        compiler_.invoke(&call, function_->label(), Signature());
        call->setArg(0, arguments[0]);
        call->setArg(1, arguments[1]);
        const Value result = fresh(false);
        call->setRet(0, registerOf(result));
        return result;
    }
    void ret(Value result) override { compiler_.ret(registerOf(result)); }

    Label label() override { return {compiler_.newLabel().id()}; }
    void bind(Label label) override { compiler_.bind(asmjit::Label(label.id)); }
    void jump(Label label) override { compiler_.jmp(asmjit::Label(label.id)); }
    void jumpUnless(Condition condition, Value a, Value b, Label label) override {
        if (isReal(a)) {
            // Only Less is asked of reals. Swapping makes a NaN jump.
            compiler_.emit(Id::kIdUcomisd, operands_[b.id], operands_[a.id]);
            compiler_.jbe(asmjit::Label(label.id));
            return;
        }
        const x86::Gp left = registerOf(a);
        compiler_.emit(Id::kIdCmp, left, operands_[b.id]);
        compiler_.emit(condition == Condition::Less      ? Id::kIdJge
                       : condition == Condition::Greater ? Id::kIdJle
                       : condition == Condition::Equal   ? Id::kIdJne
                                                         : Id::kIdJe,
                       asmjit::Label(label.id));
    }

private:
    static Id instructionFor(Binary operation, bool onReals) {
        switch (operation) {
        case Binary::Add: return onReals ? Id::kIdAddsd : Id::kIdAdd;
        case Binary::Sub: return onReals ? Id::kIdSubsd : Id::kIdSub;
        case Binary::Mul: return onReals ? Id::kIdMulsd : Id::kIdImul;
        case Binary::Div: return Id::kIdDivsd;
        case Binary::And: return Id::kIdAnd;
        case Binary::Xor: return Id::kIdXor;
        case Binary::ShiftLeft: return Id::kIdShl;
        case Binary::ShiftRight: return Id::kIdShr;
        case Binary::RotateLeft: return Id::kIdRol;
        default: throw std::logic_error("no kernel uses this operation");
        }
    }

    Value keep(const Operand& operand) {
        operands_.push_back(operand);
        return {static_cast<uint32_t>(operands_.size() - 1)};
    }
    bool isReal(Value value) const { return x86::Reg::isXmm(operands_[value.id]); }
    Value fresh(bool real) {
        return real ? keep(compiler_.newXmmSd()) : keep(compiler_.newInt64());
    }
    void move(Value to, Value from) {
        compiler_.emit(isReal(to) ? Id::kIdMovaps : Id::kIdMov, operands_[to.id],
                       operands_[from.id]);
    }
    Value copy(Value value) {
        const Value result = fresh(isReal(value));
        move(result, value);
        return result;
    }
    x86::Gp registerOf(Value value) {
        const Value held = operands_[value.id].isImm() ? copy(value) : value;
        return operands_[held.id].as<x86::Gp>();
    }
    x86::Mem at(Element element, Value array, Value index) {
        const x86::Gp base = registerOf(array);
        return element == Element::Byte ? x86::byte_ptr(base, registerOf(index))
                                        : x86::qword_ptr(base, registerOf(index), 3);
    }

    x86::Compiler compiler_;
    asmjit::FuncNode* function_;
    std::vector<Operand> operands_;
};

} // namespace

Compiled compileWithAsmjit(KernelSource source) {
    // As with Kalua, each function has executable memory of its own.
    const auto runtime = std::make_shared<asmjit::JitRuntime>();
    asmjit::CodeHolder code;
    code.init(runtime->environment());
    AsmjitWriter writer(code);
    source(writer);
    Compiled compiled{nullptr, writer.finish(), runtime};
    if (runtime->add(&compiled.entry, &code) != asmjit::kErrorOk)
        throw std::runtime_error("asmjit could not install a kernel");
    return compiled;
}

} // namespace kalua::bench

#else

kalua::bench::Compiled kalua::bench::compileWithAsmjit(KernelSource /*source*/) {
    return {};
}

#endif
