// The shared code of the managed convention on x64; runtime/Managed.h says what each stub does.
#include "emit/StubWriter.h"
#include "machine/Conventions.h"
#include "x64/StackFrame.h"

#include <cstddef>

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;

/// The frame under which all managed code runs.
StackFrame entryFrame(const Isa& isa) {
    return {isa,
            {.saved = isa.calleeSaved, .bytes = isa.managedArgumentBytes, .makesCalls = true},
            true};
}

class X64Stubs final : public StubWriter {
public:
    X64Stubs(const Isa& isa, const ManagedLayout& layout)
        : StubWriter(asmjit::Arch::kX64, isa, layout) {
        put_.attach(assembler_);
    }

private:
    /// A helper's frame, with `bytes` for the stub above the callee's home.
    StackFrame helperFrame(uint32_t bytes) const {
        return {
            isa_, {.saved = {kRbp}, .bytes = isa_.c.homeBytes + bytes, .makesCalls = true}, true};
    }
    x86::Gp argument(uint32_t index) const { return wide(isa_.generalArguments[index]); }

    void alignStub() override { assembler_.align(asmjit::AlignMode::kCode, 16); }

    void writeEntries() override {
        const StackFrame frame = entryFrame(isa_);
        stubs_.enter = start(frame);
        enterFromC(frame, {isa_.generalArguments[0], isa_.generalArguments[1]});
        put_(Inst::kIdCall, wide(kCallTarget));
        stubs_.leave = put_.offset();
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
        frame.leave(put_, recorder_);
        put_(Inst::kIdRet);
        finish();

        stubs_.resume = start(frame);
        enterFromC(frame, {kRax});
        put_(isa_.modern ? Inst::kIdVmovq : Inst::kIdMovq, x86::xmm0, x86::rax);
        put_(Inst::kIdJmp, wide(kCallTarget));
        finish();
    }

    /// The arguments after the fourth go to `others`, which must not hold any of them.
    void enterFromC(const StackFrame& frame, std::initializer_list<Register> others) {
        frame.enter(put_, recorder_);
        Places places = Places::ofArguments(isa_, Convention::C, Location::Kind::Incoming);
        for (const auto& registers : {{kContext, kGlobal, kFrame, kCallTarget}, others}) {
            for (const Register reg : registers) {
                const Location from = places.next(Type::I64);
                from.isRegister()
                    ? put_(Inst::kIdMov, wide(reg), wide(from.reg()))
                    : put_(Inst::kIdMov, wide(reg), word(kRsp, frame.size() + from.index));
            }
        }
    }

    void writeForeign() override {
        // Microsoft returns a pair through memory, whose address is a first argument.
        const bool isInMemory = isa_.target == Target::X64Ms;
        const StackFrame frame = helperFrame(isInMemory ? 16 : 0);
        const uint32_t first = isInMemory ? 1 : 0;
        stubs_.foreign = start(frame);
        suspend(word(kFrame, -8));
        frame.enter(put_, recorder_);
        put_(Inst::kIdMov, argument(first + 2), argument(1));
        put_(Inst::kIdMov, argument(first + 1), argument(0));
        put_(Inst::kIdMov, argument(first), wide(kContext));
        if (isInMemory)
            put_(Inst::kIdLea, argument(0), word(kRsp, isa_.c.homeBytes));
        put_(Inst::kIdCall, word(kGlobal, layout_.foreignHelper));
        if (isInMemory) {
            put_(Inst::kIdMov, x86::rdx, word(kRax, 8));
            put_(Inst::kIdMov, x86::rax, word(kRax, 0));
        }
        const asmjit::Label switches = adapter::newLabel(assembler_);
        put_(Inst::kIdCmp, x86::rdx, wide(kContext));
        put_(Inst::kIdJne, switches);
        proceed(frame);

        // A return to another place than that of the call would always be mispredicted.
        assembler_.bind(switches);
        recorder_.note(frame.bodyRule());
        put_(Inst::kIdMov, wide(kContext), x86::rdx);
        prepareReturn(frame);
        put_(Inst::kIdPop, wide(kScratch));
        recorder_.note({.base = kRsp, .returnRegister = kScratch});
        put_(Inst::kIdJmp, wide(kScratch));
        finish();
    }

    void writeRuntime() override {
        const uint32_t home = isa_.c.homeBytes;
        const StackFrame frame = helperFrame(isa_.runtimeArgumentBytes - home);
        stubs_.table[kRuntimeStub] = start(frame);
        suspend(word(kContext, layout_.returnAddress));
        frame.enter(put_, recorder_);
        for (uint32_t offset = home; offset < isa_.runtimeArgumentBytes; offset += 8) {
            put_(Inst::kIdMov, wide(kScratch), word(kRsp, frame.size() + offset));
            put_(Inst::kIdMov, word(kRsp, offset), wide(kScratch));
        }
        put_(Inst::kIdMov, word(kContext, layout_.savedRegisters), Imm(0));
        put_(Inst::kIdCall, wide(kCallTarget));
        proceed(frame);
        finish();
    }

    /// The scratch register holds the helper's offset.
    uint32_t writeCold(uint32_t vectorCount, bool loadsResult) override {
        const StackFrame frame = helperFrame(sizeof(SavedRegisters));
        const RegisterSet vectors =
            vectorCount == 0 ? RegisterSet()
                             : RegisterSet::range(kFirstVector, vectorRegister(vectorCount - 1));
        const RegisterSet kept = (isa_.allocatable & (kGeneralRegisters | vectors)) -
                                 RegisterSet{kFrame, kContext, kGlobal};
        const uint32_t entry = start(frame);
        put_(Inst::kIdPush, word(kRsp, 0));
        recorder_.note({.depth = 16, .returnDepth = 8, .base = kRsp});
        put_(Inst::kIdPop, word(kContext, layout_.returnAddress));
        recorder_.note(frame.entryRule());
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
        frame.enter(put_, recorder_);

        transfer(kept - RegisterSet{kRbp}, false);
        put_(Inst::kIdMov, x86::rax, word(kRbp, 0));
        put_(Inst::kIdMov, placeOf(kRbp), x86::rax);
        put_(Inst::kIdLea, x86::rax, word(kRsp, isa_.c.homeBytes));
        put_(Inst::kIdMov, word(kContext, layout_.savedRegisters), x86::rax);
        put_(Inst::kIdMov, argument(0), wide(kContext));
        put_(Inst::kIdCall, x86::qword_ptr(wide(kGlobal), wide(kScratch)));
        transfer(kept - isa_.calleeSaved, true);
        if (loadsResult)
            put_(Inst::kIdMov, x86::rax, word(kContext, layout_.routineResult));
        proceed(frame);
        finish();
        return entry;
    }

    /// Among the SavedRegisters.
    x86::Mem placeOf(Register reg) const {
        const uint32_t size = isVector(reg) ? 16 : 8;
        const uint32_t first =
            isVector(reg) ? offsetof(SavedRegisters, vector) : offsetof(SavedRegisters, general);
        return memoryAt({kRsp, isa_.c.homeBytes + first + size * hardwareNumber(reg)}, size);
    }

    void transfer(RegisterSet registers, bool loads) {
        const Inst::Id moveVector = isa_.modern ? Inst::kIdVmovaps : Inst::kIdMovaps;
        for (const Register reg : registers) {
            const Inst::Id move = isVector(reg) ? moveVector : Inst::kIdMov;
            const asmjit::Operand held = isVector(reg) ? asmjit::Operand(xmm(reg)) : wide(reg);
            loads ? put_(move, held, placeOf(reg)) : put_(move, placeOf(reg), held);
        }
    }

    /// The return address also stays on the stack, for unwinders.
    void suspend(const x86::Mem& returnAddress) {
        put_(Inst::kIdMov, wide(kScratch), word(kRsp, 0));
        put_(Inst::kIdMov, returnAddress, wide(kScratch));
        put_(Inst::kIdMov, word(kContext, layout_.frame), wide(kFrame));
    }

    /// Leaves the frame, with Frame and the return address as Context has them.
    void prepareReturn(const StackFrame& frame) {
        put_(Inst::kIdMov, wide(kFrame), word(kContext, layout_.frame));
        put_(Inst::kIdMov, wide(kScratch), word(kContext, layout_.returnAddress));
        put_(Inst::kIdMov, word(kRsp, frame.size() - 8), wide(kScratch));
        frame.leave(put_, recorder_);
    }

    void proceed(const StackFrame& frame) {
        prepareReturn(frame);
        put_(Inst::kIdRet);
    }

    x86::Assembler assembler_;
};

} // namespace

Stubs generateStubs(const Isa& isa, const ManagedLayout& layout) {
    return X64Stubs(isa, layout).run();
}

// A return address lies on the stack in a routine, and for an instruction at each end of a
// function. Rounding passes over it.
Frames managedFrames(const Isa& isa) {
    const StackFrame frame = entryFrame(isa);
    FrameRule rule = frame.bodyRule();
    rule.roundsBase = true;
    return {.slots = frame.slots(), .rows = {{0, rule}}};
}

} // namespace kalua::backend::x64
