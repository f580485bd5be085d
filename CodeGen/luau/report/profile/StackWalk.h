// Reads the Luau stack at any instant, from a signal handler.
//
// vm::Frame serves safepoints, where every frame is whole. Here the top one may be half made or
// half gone, so nothing on the stack is trusted: a return address must be a call in installed code,
// a pc must lie in a live function, and a closure in the heap, before any of them is followed. A
// word that fails its test ends the walk, so the worst outcome is one short stack.
//
// No C++ frame is unwound. In native code, the interrupted registers give the frame and the place.
// Anywhere else the thread has them, since each way out of native code notes both. Nothing here
// allocates, takes a lock or changes the state.
#pragma once

#include "code/NativeCode.h"
#include "report/profile/Functions.h"
#include "system/Interruption.h"

namespace kalua::jit {

struct SampledFrame {
    using Tier = Profile::Frame::Tier;

    FunctionNumber function = kLostFrames;
    /// -1 if it is not known.
    int32_t instruction = -1;
    /// That of its native code, or 0.
    uint32_t serial = 0;
    Tier tier = Tier::C;
    /// It is interpreted, although its function has been compiled before.
    bool isBack = false;

    bool operator==(const SampledFrame&) const = default;
    [[nodiscard]] bool isLuau() const { return function > 0; }
};

class StackWalk {
public:
    StackWalk(const vm::Global& global, Functions& functions);

    struct Result {
        /// The innermost first. If the walk ended early, the last is of `kLostFrames`.
        std::span<const SampledFrame> frames;
        /// The innermost was running its own machine code, and not something that it had called.
        bool isInNativeCode = false;
    };
    /// `room` has at least two frames.
    Result walk(const Interruption& at, std::span<SampledFrame> room);

private:
    /// A frame that has been recognized.
    struct Step {
        const vm::Value* base = nullptr;
        /// Null for a C function.
        const vm::Proto* proto = nullptr;
        const NativeCode* code = nullptr;
    };
    /// What a return address has led to, in the walk of this number.
    struct Return {
        const void* address = nullptr;
        uint64_t walk = 0;
        const NativeCode* code = nullptr;
        Position position{};
        ptrdiff_t calleeOffset = 0;
    };

    std::optional<Step> startInNativeCode(const Interruption& at);
    std::optional<Step> startFromThread(const Interruption& at);
    std::optional<Step> toCaller(const Step& callee);
    bool walkThread(std::optional<Step> step);

    // Each of these adds a frame, with those inlined in it, if it can recognize one.
    std::optional<Step> atReturn(const vm::Value* calleeBase, const void* address);
    std::optional<Step> inNativeCode(const vm::Value* base, const NativeCode& code, Position at);
    std::optional<Step> calledOutFrom(const vm::Value* base, const void* address);
    std::optional<Step> interpreted(const vm::Value* base, const vm::Proto* proto, const void* pc);
    std::optional<Step> byClosure(const vm::Value* base, const void* pc = nullptr);

    [[nodiscard]] const NativeCode* codeAt(const void* address) const;
    [[nodiscard]] bool isFrame(const vm::Value* base) const;
    /// Null unless the frame has one.
    const vm::Closure* closureOf(const vm::Value* base);
    void add(const SampledFrame& frame);

    const vm::Global& global_;
    Functions& functions_;
    const unsigned frameRegister_;

    const lua_State* thread_ = nullptr;
    std::span<SampledFrame> room_;
    size_t count_ = 0;
    uint64_t walks_ = 0;
    /// Recursion repeats a few addresses.
    std::array<Return, 16> returns_{};
    /// Addresses that are in the heap, as long as it has released `chunksReleased_` chunks.
    std::array<const void*, 256> inHeap_{};
    size_t chunksReleased_ = 0;
};

} // namespace kalua::jit
