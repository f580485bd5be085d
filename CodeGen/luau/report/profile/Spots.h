// Where the time went, by bytecode instruction. This is what costs, advice and places are made of.
#pragma once

#include "report/profile/Sampler.h"

namespace kalua::jit {

/// Some time, and the innermost Luau frame that it is owed to.
///
/// A collection starts wherever the program happens to be, so its time goes to the instructions
/// that allocated, by their bytes. A compilation runs while any function does, so its time goes to
/// the functions that were compiled, by their estimated costs.
struct Spot {
    Activity activity = Activity::Interpreter;
    double share = 0;
    /// That frame, and then its callers. Its function is `kLostFrames` if there is none.
    SampledFrame frame{};
    std::span<const SampledFrame> callers{};
    /// The library function that was running, or allocating.
    std::string library{};
    /// For the compiler's time.
    const Recorder::Version* version = nullptr;
};

class Spots {
public:
    explicit Spots(const Sampler& sampler);

    /// The instruction of a spot as it was compiled, if that is known.
    [[nodiscard]] std::optional<vm::Opcode> opcodeAt(const SampledFrame& frame) const;
    /// Summed by line, the costliest first.
    [[nodiscard]] std::vector<Profile::Place> placesOf(std::span<const Spot* const> some) const;

    const Sampler& sampler;
    /// Those of time, with the activity that only the bytecode could tell.
    std::vector<SampledStack> stacks;
    size_t samples = 0;
    size_t allocatedBytes = 0;
    std::vector<Spot> all;

private:
    [[nodiscard]] Spot spotOf(const SampledStack& stack) const;
    [[nodiscard]] std::string builtinAt(const SampledFrame& frame) const;
    void shareCollecting(double share);
    void shareCompiling(double share);

    std::vector<SampledStack> allocations_;
};

double shareOf(std::span<const Spot* const> spots);

} // namespace kalua::jit
