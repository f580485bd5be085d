// The JIT of one state: it decides what to compile and when, owns the code, and carries control
// into and out of it.
#pragma once

#include "report/Recorder.h"
#include "runtime/Calls.h"

#include <exception>

namespace kalua::jit {

class Engine final : public vm::JitHooks {
public:
    /// If the system refuses executable memory, every compilation is reported as skipped.
    Engine(vm::Global& owner, JitOptions wanted);

    static Engine& of(const lua_State* L) { return *static_cast<Engine*>(L->global->jit); }

    /// Takes effect for what is compiled from now on.
    void configure(JitOptions wanted);
    /// Lets a function and those inside it become native.
    void admit(vm::Proto* outermost);
    Recorder& recorder() { return history; }

    // Engine.cpp: control and frames.
    vm::Transfer enter(lua_State* L) override;
    vm::Transfer resume(lua_State* L) override;
    [[nodiscard]] vm::NativeSite siteAt(const void* address) const override;
    [[nodiscard]] vm::InlinedFrame inlinedAt(const void* address, const vm::Value* base,
                                             const void* registers, int depth) const override;
    void unwindTo(lua_State* L, const void* address, vm::Value* base, int depth) override;
    /// For a helper: when it returns, so does `enter` or `resume`, with `next`.
    void leave(lua_State* L, vm::Transfer next);
    /// For a helper's catch block. `registers` are those of its cold call.
    void failHelper(lua_State* L, const void* registers);
    /// For any catch block under native code: leaves with the exception.
    void leaveWithException(lua_State* L);
    /// Gives a native frame the Link that it needs to be interpreted.
    void linkToCaller(vm::Value* origin) const;
    void poll(lua_State* L, bool collects);
    void pollOnEntry(lua_State* L);

    // Tiering.cpp: what to compile, and when to throw it away.
    void compile(lua_State* L, vm::Proto* proto) noexcept override;
    std::optional<vm::Transfer> becameHot(lua_State* L) override;
    void doubtAssumptions() override;
    void discardCode() override;
    /// Spares the code at `address` an exit, if it has raised doubts that do not concern it.
    void settleDoubts(const void* address);
    /// A guard has failed.
    void exit(lua_State* L);

    // Lifetimes.cpp: what code keeps alive, and what keeps code alive.
    void visitRoots(const void* address, const vm::Value* base, const void* registers,
                    void* context, void (*visit)(void*, vm::Object*)) const override;
    void keepCode(const void* address) const override;
    void visitConstants(void* context, void (*visit)(void*, vm::Object*)) const override;
    void collectCode() override;
    void entombDeadReferences() override;
    void release(vm::Proto* proto) override;

private:
    void installStubs();
    void installRoutines();
    [[nodiscard]] NativeCode& codeAt(const void* address) const;
    vm::Transfer afterNative(lua_State* L, uint64_t result);
    Site& interpretFromHere(lua_State* L, NativeCode& code);
    void notePollWasQuiet(uint32_t earlier);
    void abandonRegisters(lua_State* L, const void* registers);
    void adoptReferences(NativeCode& code);
    void uninstall(const NativeCode& code);

    NativeCode* build(lua_State* L, vm::Proto* proto, int loopEntry) noexcept;
    NativeCode* postpone(vm::Proto* proto) const;
    [[nodiscard]] int32_t warmUp(const vm::Proto* proto) const;
    void discard(NativeCode& code);
    void reconsider(NativeCode& code);
    void blame(NativeCode& code, Site& site);

    vm::Global& global;
    JitOptions options;
    Recorder history;

    backend::CodeHeap heap;
    std::string refusal; ///< why there are no stubs
    backend::InstalledCode stubs;
    /// Made when static mode first needs them.
    backend::InstalledCode routines;
    backend::EnterStub enterStub = nullptr;
    backend::ResumeStub resumeStub = nullptr;

    /// By the start of their code.
    std::map<const uint8_t*, NativeCode*> installed;
    mutable NativeCode* lastFound = nullptr;
    /// The code that has assumptions and still trusts them.
    std::vector<NativeCode*> trusting;
    /// `Global::metamethodsInUse` when code was last checked against it.
    uint16_t metamethodsSeen = 0;

    /// How often in a row the interrupt callback has returned without changing anything.
    uint32_t quietPolls = 0;
    /// Set by `leave`, with the place of the top frame.
    std::optional<vm::Transfer> departure;
    const void* departedFrom = nullptr;
    /// An exception of the host's own, on its way past native frames.
    std::exception_ptr foreignException;
    /// Those of the last cold call that failed, since an inlined `pcall` goes on from them.
    backend::SavedRegisters registersAtError{};
};

} // namespace kalua::jit
