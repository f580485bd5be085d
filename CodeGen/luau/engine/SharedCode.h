// The native code that all the functions of a state share: the stubs, and the routines.
#pragma once

#include "code/Helpers.h"
#include "debug/Announcement.h"
#include "kalua/CodeGen.h"

#include <algorithm>

namespace kalua::jit {

class SharedCode {
public:
    SharedCode(vm::Global& global, backend::CodeHeap& heap) : global_(global), heap_(heap) {}

    // Each does nothing the second time, and gives false if the system refuses executable memory.
    bool installStubs(const JitOptions& options);
    /// Only static mode needs these.
    bool installRoutines(const JitOptions& options);

    [[nodiscard]] bool hasStubs() const { return static_cast<bool>(stubs_); }
    [[nodiscard]] bool holds(const void* address) const {
        return std::ranges::any_of(
            std::array{&stubs_, &routines_},
            [&](const auto* code) {
                return *code && address >= code->start() && address < code->start() + code->size();
            });
    }
    [[nodiscard]] const std::string& refusal() const { return refusal_; }

    backend::EnterStub enterStub = nullptr;
    backend::ResumeStub resumeStub = nullptr;

private:
    friend struct Layout;

    vm::Global& global_;
    backend::CodeHeap& heap_;
    std::string refusal_;
    backend::InstalledCode stubs_;
    backend::InstalledCode routines_;
    backend::Announcement stubsAnnouncement_;
    backend::Announcement routinesAnnouncement_;
};

} // namespace kalua::jit
