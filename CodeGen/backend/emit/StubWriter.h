// What the targets share in writing the stubs of runtime/Managed.h: their order, and their frames.
#pragma once

#include "emit/FrameRecorder.h"
#include "machine/Isa.h"
#include "runtime/Managed.h"

namespace kalua::backend {

class StubWriter {
public:
    StubWriter(const StubWriter&) = delete;
    StubWriter& operator=(const StubWriter&) = delete;
    virtual ~StubWriter() = default;

    Stubs run() && {
        writeEntries();
        writeForeign();
        for (uint32_t variant = 0; variant < kColdStubVectors.size(); ++variant)
            stubs_.table[variant] = writeCold(kColdStubVectors[variant], false);
        stubs_.table[kHandOverStub] = writeCold(kColdStubVectors.back(), true);
        writeRuntime();
        stubs_.code.assign(put_.bytes().begin(), put_.bytes().end());
        return std::move(stubs_);
    }

protected:
    StubWriter(asmjit::Arch arch, const Isa& isa, const ManagedLayout& layout)
        : isa_(isa), layout_(layout), put_(arch, false) {}

    /// Begins a stub with a target's `StackFrame`, and gives its offset.
    uint32_t start(const auto& frame) {
        alignStub();
        recorder_.setSlots(frame.slots());
        recorder_.note(frame.entryRule());
        return put_.offset();
    }
    void finish() { stubs_.frames.push_back(recorder_.finish(put_.offset())); }

    const Isa& isa_;
    const ManagedLayout& layout_;
    Assembly put_;
    FrameRecorder recorder_{put_};
    Stubs stubs_;

private:
    virtual void alignStub() {}
    virtual void writeEntries() = 0;
    virtual void writeForeign() = 0;
    /// Gives the stub's offset.
    virtual uint32_t writeCold(uint32_t vectorCount, bool loadsResult) = 0;
    virtual void writeRuntime() = 0;
};

} // namespace kalua::backend
