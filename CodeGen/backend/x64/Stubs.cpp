// The shared code of the managed convention on x64; runtime/Managed.h says what each stub does.
#include "emit/Assembly.h"
#include "x64/Encoding.h"

#include <cstddef>

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;

class StubWriter {
public:
    StubWriter(const Isa& isa, const ManagedLayout& layout) : isa_(isa), layout_(layout) {
        put_.attach(assembler_);
    }

    Stubs run() {
        Stubs stubs;
        stubs.enter = start();
        enterFromC();
        put_(Inst::kIdMov, x86::rdi, x86::r8);
        put_(Inst::kIdMov, x86::rsi, x86::r9);
        put_(Inst::kIdCall, x86::rcx);
        stubs.leave = put_.offset();
        returnToC();

        stubs.resume = start();
        enterFromC();
        put_(Inst::kIdMov, x86::rax, x86::r8);
        put_(isa_.modern ? Inst::kIdVmovq : Inst::kIdMovq, x86::xmm0, x86::rax);
        put_(Inst::kIdJmp, x86::rcx);

        stubs.foreign = start();
        put_(Inst::kIdPop, word(kFrame, -8));
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
        put_(Inst::kIdMov, x86::rdx, x86::rsi);
        put_(Inst::kIdMov, x86::rsi, x86::rdi);
        put_(Inst::kIdMov, x86::rdi, wide(kContext));
        put_(Inst::kIdCall, word(kGlobal, layout_.foreignHelper));
        const asmjit::Label switches = adapter::newLabel(assembler_);
        put_(Inst::kIdCmp, x86::rdx, wide(kContext));
        put_(Inst::kIdJne, switches);
        proceed();
        // A return to another place than that of the call would always be mispredicted.
        assembler_.bind(switches);
        put_(Inst::kIdMov, wide(kContext), x86::rdx);
        put_(Inst::kIdMov, wide(kFrame), word(kContext, layout_.frame));
        put_(Inst::kIdJmp, word(kContext, layout_.returnAddress));

        for (uint32_t variant = 0; variant < kColdStubVectors.size(); ++variant) {
            stubs.table[variant] = start();
            callSavingRegisters(kColdStubVectors[variant]);
            proceed();
        }
        stubs.table[kHandOverStub] = start();
        callSavingRegisters(kColdStubVectors.back());
        put_(Inst::kIdMov, x86::rax, word(kContext, layout_.routineResult));
        proceed();

        stubs.table[kRuntimeStub] = start();
        suspend();
        put_(Inst::kIdMov, word(kContext, layout_.savedRegisters), Imm(0));
        put_(Inst::kIdCall, wide(kCallTarget));
        proceed();

        stubs.code.assign(put_.bytes().begin(), put_.bytes().end());
        return stubs;
    }

private:
    uint32_t start() {
        assembler_.align(asmjit::AlignMode::kCode, 16);
        return put_.offset();
    }

    void enterFromC() {
        for (const Register reg : isa_.calleeSaved)
            put_(Inst::kIdPush, wide(reg));
        put_(Inst::kIdPush, x86::rax); // Aligns the stack.
        put_(Inst::kIdMov, wide(kContext), x86::rdi);
        put_(Inst::kIdMov, wide(kGlobal), x86::rsi);
        put_(Inst::kIdMov, wide(kFrame), x86::rdx);
    }

    void returnToC() {
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
        put_(Inst::kIdPop, x86::rcx);
        for (RegisterSet saved = isa_.calleeSaved; !saved.empty(); saved.remove(saved.last()))
            put_(Inst::kIdPop, wide(saved.last()));
        put_(Inst::kIdRet);
    }

    void suspend() {
        put_(Inst::kIdPop, word(kContext, layout_.returnAddress));
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
    }

    void proceed() {
        put_(Inst::kIdMov, wide(kFrame), word(kContext, layout_.frame));
        put_(Inst::kIdPush, word(kContext, layout_.returnAddress));
        put_(Inst::kIdRet);
    }

    /// The scratch register holds the helper's offset.
    void callSavingRegisters(uint32_t vectorCount) {
        const RegisterSet generals =
            (isa_.allocatable & kGeneralRegisters) - RegisterSet{kFrame, kContext, kGlobal};
        const auto savedGeneral = [](Register reg) {
            return word(kRsp, offsetof(SavedRegisters, general) + 8 * reg);
        };
        const auto savedVector = [](uint32_t number) {
            return x86::xmmword_ptr(x86::rsp, offsetof(SavedRegisters, vector) + 16 * number);
        };
        const Inst::Id moveVector = isa_.modern ? Inst::kIdVmovaps : Inst::kIdMovaps;
        const uint32_t vectors = std::min(vectorCount, hardwareNumber(kVectorScratch));

        suspend();
        put_(Inst::kIdSub, x86::rsp, Imm(sizeof(SavedRegisters)));
        for (const Register reg : generals)
            put_(Inst::kIdMov, savedGeneral(reg), wide(reg));
        for (uint32_t number = 0; number < vectors; ++number)
            put_(moveVector, savedVector(number), x86::xmm(number));
        put_(Inst::kIdMov, word(kContext, layout_.savedRegisters), x86::rsp);
        put_(Inst::kIdMov, x86::rdi, wide(kContext));
        put_(Inst::kIdCall, x86::qword_ptr(wide(kGlobal), wide(kScratch)));
        for (const Register reg : generals - isa_.calleeSaved)
            put_(Inst::kIdMov, wide(reg), savedGeneral(reg));
        for (uint32_t number = 0; number < vectors; ++number)
            put_(moveVector, x86::xmm(number), savedVector(number));
        put_(Inst::kIdAdd, x86::rsp, Imm(sizeof(SavedRegisters)));
    }

    const Isa& isa_;
    const ManagedLayout& layout_;
    Assembly put_{asmjit::Arch::kX64, false};
    x86::Assembler assembler_;
};

} // namespace

Stubs generateStubs(const Isa& isa, const ManagedLayout& layout) {
    return StubWriter(isa, layout).run();
}

} // namespace kalua::backend::x64
