// The shared code of the managed convention on arm64; runtime/Managed.h says what each stub does.
#include "a64/StackFrame.h"
#include "emit/StubWriter.h"

#include <cstddef>

namespace kalua::backend::a64 {
namespace {

/// The frame under which all managed code runs.
StackFrame entryFrame(const Isa& isa) {
    return StackFrame({.saved = isa.calleeSaved, .makesCalls = true});
}

class A64Stubs final : public StubWriter {
public:
    A64Stubs(const Isa& isa, const ManagedLayout& layout)
        : StubWriter(asmjit::Arch::kAArch64, isa, layout) {}

private:
    void writeEntries() override {
        constexpr Register kDestination = 3;
        const StackFrame frame = entryFrame(isa_);
        stubs_.enter = start(frame);
        enterFromC(frame);
        write_.move(1, 5, Type::I64);
        put_(Inst::kIdBlr, wide(kDestination));
        stubs_.leave = put_.offset();
        write_.store({kContext, layout_.frame}, kFrame);
        frame.leave(write_, recorder_);
        put_(Inst::kIdRet, wide(kLink));
        finish();

        stubs_.resume = start(frame);
        enterFromC(frame);
        write_.move(kFirstVector, 0, Type::I64);
        put_(Inst::kIdBr, wide(kDestination));
        finish();
    }

    /// The fifth argument is the first parameter of the one stub, and the result of the other.
    void enterFromC(const StackFrame& frame) {
        frame.enter(write_, recorder_);
        write_.move(kContext, 0, Type::I64);
        write_.move(kGlobal, 1, Type::I64);
        write_.move(kFrame, 2, Type::I64);
        write_.move(0, 4, Type::I64);
    }

    void writeForeign() override {
        const StackFrame frame({.makesCalls = true});
        stubs_.foreign = start(frame);
        suspend(frame, {kFrame, -8});
        write_.move(2, 1, Type::I64);
        write_.move(1, 0, Type::I64);
        write_.move(0, kContext, Type::I64);
        write_.load(kScratch, {kGlobal, layout_.foreignHelper});
        put_(Inst::kIdBlr, wide(kScratch));
        write_.move(kContext, 1, Type::I64);
        proceed(frame);
    }

    void writeRuntime() override {
        const StackFrame frame({.makesCalls = true});
        stubs_.table[kRuntimeStub] = start(frame);
        suspend(frame, {kContext, layout_.returnAddress});
        write_.transfer(storeOf(0, Type::I64), zero(Type::I64), {kContext, layout_.savedRegisters});
        put_(Inst::kIdBlr, wide(kCallTarget));
        proceed(frame);
    }

    void suspend(const StackFrame& frame, const Place& returnAddress) {
        write_.store(returnAddress, kLink);
        write_.store({kContext, layout_.frame}, kFrame);
        frame.enter(write_, recorder_);
    }

    /// Ends the stub.
    void proceed(const StackFrame& frame) {
        write_.load(kFrame, {kContext, layout_.frame});
        write_.load(kScratch, {kContext, layout_.returnAddress});
        frame.leave(write_, recorder_);
        write_.move(kLink, kScratch, Type::I64);
        put_(Inst::kIdRet, wide(kLink));
        finish();
    }

    /// The scratch register holds the helper's offset.
    uint32_t writeCold(uint32_t vectorCount, bool loadsResult) override {
        const auto transferRegisters = [&](bool loads) {
            constexpr uint32_t kGenerals = offsetof(SavedRegisters, general);
            write_.transferAll(loads, RegisterSet::range(0, kCallTarget), 8, kGenerals);
            if (vectorCount != 0)
                write_.transferAll(
                    loads, RegisterSet::range(kFirstVector, vectorRegister(vectorCount - 1)), 16,
                    offsetof(SavedRegisters, vector));
            if (!loads) {
                const RegisterSet kept = isa_.calleeSaved & RegisterSet::range(0, kFrame - 1);
                write_.transferAll(loads, kept, 8, kGenerals + 8 * kept.first());
            }
        };
        const StackFrame frame({.bytes = sizeof(SavedRegisters), .makesCalls = true});
        const uint32_t entry = start(frame);
        suspend(frame, {kContext, layout_.returnAddress});
        transferRegisters(false);
        write_.move(0, kStack, Type::I64);
        write_.store({kContext, layout_.savedRegisters}, 0);
        write_.move(0, kContext, Type::I64);
        write_.load(kScratch, {.base = kGlobal, .index = kScratch});
        put_(Inst::kIdBlr, wide(kScratch));
        transferRegisters(true);
        if (loadsResult)
            write_.load(0, {kContext, layout_.routineResult});
        proceed(frame);
        return entry;
    }

    Writer write_{put_};
};

} // namespace

Stubs generateStubs(const Isa& isa, const ManagedLayout& layout) {
    return A64Stubs(isa, layout).run();
}

Frames managedFrames(const Isa& isa) {
    const StackFrame frame = entryFrame(isa);
    return {.slots = frame.slots(), .rows = {{0, frame.bodyRule()}}};
}

} // namespace kalua::backend::a64
