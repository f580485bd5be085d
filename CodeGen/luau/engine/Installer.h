// Makes a finished compilation the code that its function runs.
#pragma once

#include "engine/CodeCache.h"
#include "engine/Listener.h"
#include "engine/SharedCode.h"

namespace kalua::jit {

class Installer {
public:
    Installer(const JitOptions& options, backend::CodeHeap& heap, SharedCode& shared,
              CodeCache& cache, Listener& listener)
        : options_(options), heap_(heap), shared_(shared), cache_(cache), listener_(listener) {}

    /// Translates, and has the cache look after the code. Both of these throw for lack of memory.
    std::unique_ptr<Job> start(lua_State* L, Request request);
    /// Gives null if it failed, or if its assumptions no longer hold.
    NativeCode* finish(Job& job);
    /// For a job that will not be finished. Its function may have died.
    void abandon(const Job& job) noexcept;

private:
    void place(Compiled& compiled);

    const JitOptions& options_;
    backend::CodeHeap& heap_;
    SharedCode& shared_;
    CodeCache& cache_;
    Listener& listener_;
    uint32_t installed_ = 0;
};

} // namespace kalua::jit
