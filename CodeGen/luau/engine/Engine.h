// The JIT of one state. It owns the parts, and answers the VM's hooks by asking them.
#pragma once

#include "engine/Polls.h"

namespace kalua::jit {

class Engine final : public vm::JitHooks {
public:
    /// If the system refuses executable memory, every compilation is reported as skipped.
    Engine(vm::Global& global, JitOptions options, std::unique_ptr<Listener> listener);

    static Engine& of(const vm::Global& global) { return *static_cast<Engine*>(global.jit); }
    static Engine& of(const lua_State* L) { return of(*L->global); }

    /// Takes effect for what is compiled from now on.
    void configure(JitOptions options);
    void startCounters() { options_.recordCounters = true; }
    [[nodiscard]] const JitOptions& options() const { return options_; }
    [[nodiscard]] const SharedCode& shared() const { return shared_; }
    [[nodiscard]] Listener& listener() const { return *listener_; }

    void compile(lua_State* L, vm::Proto* proto) noexcept override { tiering.compile(L, proto); }
    std::optional<vm::Transfer> tick(lua_State* L) override;
    vm::Transfer enter(lua_State* L) override { return boundary.enter(L); }
    vm::Transfer resume(lua_State* L) override { return boundary.resume(L); }
    [[nodiscard]] const vm::NativePosition& positionAt(const void* address) const override {
        return cache.stopAt(address).position;
    }
    [[nodiscard]] vm::Closure* inlinedClosureAt(const void* address, const vm::Value* base,
                                                const void* registers, int depth) const override {
        const CodeCache::Stop& stop = cache.stopAt(address);
        return stop.code->closureAt(stop.safepoint, base, registers, depth);
    }
    void unwindTo(lua_State* L, const void* address, vm::Value* base, int depth) override {
        deoptimizer.unwindTo(L, address, base, depth);
    }
    void invalidateCode() override { cache.invalidate(); }
    void invalidateCodeWatching(vm::Table* table) override { cache.invalidateWatching(table); }
    void discardForCategories() override;
    void discardForBreakpoint() override;

    void visitRoots(const void* address, const vm::Value* base, const void* registers,
                    vm::Visitor& visit) const override {
        cache.visitRoots(address, base, registers, visit);
    }
    void keepCode(const void* address) const override { cache.keep(address); }
    void visitConstants(vm::Visitor& visit) const override { cache.visitConstants(visit); }
    void collectCode() override { cache.collect(); }
    void entombDeadReferences() override { cache.entombDeadReferences(); }
    void release(vm::Proto* proto) override {
        tiering.release(proto);
        cache.release(proto);
    }

private:
    friend struct Layout;

    // The parts refer to these, so they come first.
    JitOptions options_;
    std::unique_ptr<Listener> listener_;
    backend::CodeHeap heap_;
    SharedCode shared_;

public:
    CodeCache cache;
    Boundary boundary;
    Installer installer;
    Tiering tiering;
    Deoptimizer deoptimizer;
    Polls polls;
};

} // namespace kalua::jit
