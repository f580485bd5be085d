// The functions that samples name. A signal handler asks here instead of following a pointer that
// it has found on a stack, and what it has seen is still known after the function has died.
#pragma once

#include "kalua/Profiler.h"
#include "objects/State.h"

#include <map>
#include <memory_resource>
#include <unordered_map>

namespace kalua::jit {

/// A prototype's id, or below zero a C function.
using FunctionNumber = int32_t;
/// Stands for the frames of a stack that were not reached.
inline constexpr FunctionNumber kLostFrames = 0;

class Functions {
public:
    explicit Functions(vm::Global& global);

    /// Without the memory for it, the function stays unknown, and a walk ends there.
    void add(const vm::Proto* proto) noexcept;
    void remove(const vm::Proto* proto) noexcept;

    // For a signal handler.

    /// Whether it is a live Luau function, which then counts as sampled.
    bool sample(const vm::Proto* proto);
    /// The function whose bytecode has this byte, or null.
    [[nodiscard]] const vm::Proto* around(const void* address) const;
    /// `name` may be null.
    FunctionNumber numberOfC(const char* name);

    // For afterwards.

    /// Null if it has died, or is not Luau's.
    [[nodiscard]] const vm::Proto* protoOf(FunctionNumber number) const;
    [[nodiscard]] Profile::Function describe(FunctionNumber number) const;
    /// That of the function itself for instruction -1.
    [[nodiscard]] int lineOf(FunctionNumber number, int instruction) const;

private:
    struct Dead {
        Profile::Function function;
        std::vector<int> lines;
    };
    struct CName {
        const char* address = nullptr;
        /// A copy, since the host may free the name with the closure.
        std::array<char, 56> text{};
    };

    vm::Observation& observation_;
    /// A program may load and drop thousands of chunks.
    std::pmr::unsynchronized_pool_resource nodes_;
    /// Whether each has been sampled.
    std::pmr::unordered_map<const vm::Proto*, bool> live_{&nodes_};
    std::pmr::map<const void*, const vm::Proto*> byCode_{&nodes_};
    std::pmr::unordered_map<FunctionNumber, const vm::Proto*> byNumber_{&nodes_};
    std::unordered_map<FunctionNumber, Dead> dead_;
    /// A hash table. The first is for those without a name, or without room.
    std::array<CName, 2048> cNames_{};
};

} // namespace kalua::jit
