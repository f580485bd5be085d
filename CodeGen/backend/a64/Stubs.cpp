// The shared code of the managed convention on arm64; runtime/Managed.h says what each stub does.
#include "a64/Writer.h"

#include <cstddef>

namespace kalua::backend::a64 {
namespace {

class StubWriter {
public:
    StubWriter(const Isa& isa, const ManagedLayout& layout) : isa_(isa), layout_(layout) {}

    Stubs run() {
        constexpr Register kDestination = 3;
        Stubs stubs;
        stubs.enter = put_.offset();
        enterFromC();
        write_.move(1, 5, Type::I64);
        put_(Inst::kIdBlr, wide(kDestination));
        stubs.leave = put_.offset();
        write_.store({kContext, layout_.frame}, kFrame);
        write_.restore(isa_.calleeSaved);
        put_(Inst::kIdRet, wide(kLink));

        stubs.resume = put_.offset();
        enterFromC();
        write_.move(kFirstVector, 0, Type::I64);
        put_(Inst::kIdBr, wide(kDestination));

        stubs.foreign = put_.offset();
        write_.store({kFrame, -8}, kLink);
        write_.store({kContext, layout_.frame}, kFrame);
        write_.move(2, 1, Type::I64);
        write_.move(1, 0, Type::I64);
        write_.move(0, kContext, Type::I64);
        write_.load(kScratch, {kGlobal, layout_.foreignHelper});
        put_(Inst::kIdBlr, wide(kScratch));
        write_.move(kContext, 1, Type::I64);
        proceed();

        for (uint32_t variant = 0; variant < kColdStubVectors.size(); ++variant) {
            stubs.table[variant] = put_.offset();
            callSavingRegisters(kColdStubVectors[variant]);
            proceed();
        }
        stubs.table[kHandOverStub] = put_.offset();
        callSavingRegisters(kColdStubVectors.back());
        write_.load(0, {kContext, layout_.routineResult});
        proceed();

        stubs.table[kRuntimeStub] = put_.offset();
        suspend();
        write_.transfer(storeOf(0, Type::I64), zero(Type::I64), {kContext, layout_.savedRegisters});
        put_(Inst::kIdBlr, wide(kCallTarget));
        proceed();

        stubs.code.assign(put_.bytes().begin(), put_.bytes().end());
        return stubs;
    }

private:
    /// The fifth argument is the first parameter of the one stub, and the result of the other.
    void enterFromC() {
        write_.save(isa_.calleeSaved);
        write_.move(kContext, 0, Type::I64);
        write_.move(kGlobal, 1, Type::I64);
        write_.move(kFrame, 2, Type::I64);
        write_.move(0, 4, Type::I64);
    }

    void suspend() {
        write_.store({kContext, layout_.returnAddress}, kLink);
        write_.store({kContext, layout_.frame}, kFrame);
    }

    void proceed() {
        write_.load(kLink, {kContext, layout_.returnAddress});
        write_.load(kFrame, {kContext, layout_.frame});
        put_(Inst::kIdRet, wide(kLink));
    }

    /// The scratch register holds the helper's offset.
    void callSavingRegisters(uint32_t vectorCount) {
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
        constexpr auto kSavedBytes = static_cast<int64_t>(sizeof(SavedRegisters));
        suspend();
        write_.addImmediate(arm::sp, arm::sp, -kSavedBytes);
        transferRegisters(false);
        write_.move(0, kStack, Type::I64);
        write_.store({kContext, layout_.savedRegisters}, 0);
        write_.move(0, kContext, Type::I64);
        write_.load(kScratch, {.base = kGlobal, .index = kScratch});
        put_(Inst::kIdBlr, wide(kScratch));
        transferRegisters(true);
        write_.addImmediate(arm::sp, arm::sp, kSavedBytes);
    }

    const Isa& isa_;
    const ManagedLayout& layout_;
    Assembly put_{asmjit::Arch::kAArch64, false};
    Writer write_{put_};
};

} // namespace

Stubs generateStubs(const Isa& isa, const ManagedLayout& layout) {
    return StubWriter(isa, layout).run();
}

} // namespace kalua::backend::a64
