// One function on its way from upstream's bytecode to Kalua's; see Translate.cpp.
#pragma once

#include "bytecode/Editing.h"
#include "bytecode/Liveness.h"
#include "upstream/Reader.h"

#include <map>

namespace kalua::vm::upstream {

/// A jump to the next instruction, which stands where one was taken out.
inline constexpr Instruction kNothing{Opcode::Jump};
/// Stands for CLOSEUPVALS until there are cells: the variables from R[A] up go out of scope.
inline constexpr Opcode kClose = Opcode::Breakpoint;

/// The global, or the member of one, that a value came from. It says which builtin to expect.
struct GlobalName {
    std::string_view global;
    std::string_view member;
    /// Otherwise it is a guess.
    bool isCertain = false;

    auto operator<=>(const GlobalName&) const = default; // NOLINT(modernize-use-nullptr)
};

/// A value that is captured as a constant, or else `monostate`. It is never a NaN or -0.
using CapturedConstant = std::variant<std::monostate, double, int64_t, std::string_view>;

/// What one instruction makes a closure of. Upstream inlines and unrolls, so several may make the
/// same function, and capture in different ways.
struct ClosureSite {
    uint32_t function = 0;
    std::vector<Capture> captures;
    // One of each for each capture.
    std::vector<GlobalName> names;
    std::vector<CapturedConstant> constants;

    auto operator<=>(const ClosureSite&) const = default; // NOLINT(modernize-use-nullptr)
};

/// The `d` of an instruction is as in any function, except that of a FieldSite, which is its name
/// among the constants, and that of a Function, which is an index into `closures`.
class Body : public bytecode::Function {
public:
    /// Registers from a call's function to its first argument.
    int header = 1;
    std::vector<ClosureSite> closures;
    /// For each table template, the constant of each key that no instruction stores.
    std::vector<std::vector<std::optional<uint32_t>>> presets;

    /// Adds a constant, unless it is there. A string must outlive the translation.
    uint32_t constant(const Constant& value);
    /// Of a string constant. It stays valid as constants are added.
    [[nodiscard]] std::string_view textOf(uint32_t constant) const { return texts_[constant]; }
    [[nodiscard]] Instruction load(int reg, uint32_t constant) const;
    /// A register above all that the code uses so far.
    int newScratch() { return frameSize++; }

    /// A numeric loop also destroys the registers above its own, which are about to move.
    [[nodiscard]] bytecode::Effects effectsAt(size_t at) const;
    [[nodiscard]] bytecode::EffectsAt effects() const {
        return [this](size_t at) { return effectsAt(at); };
    }
    /// With the locals in scope.
    [[nodiscard]] RegisterSets findLive() const;
    /// Sets `frameSize` to what the code needs.
    void fitFrame();

private:
    std::vector<std::string_view> texts_;
    std::map<std::pair<size_t, std::array<uint64_t, 2>>, uint32_t> indices_;
};

/// Where the jumps of a function go, seen from where they land.
class Arrivals {
public:
    explicit Arrivals(std::span<const Instruction> code);

    /// The earliest instruction that jumps forward to it, or else itself.
    [[nodiscard]] int firstSource(int at) const { return first_[at]; }
    /// The last instruction that jumps back to it, or -1.
    [[nodiscard]] int latch(int at) const { return latches_[at]; }
    [[nodiscard]] bool isJumpedTo(int at) const { return first_[at] != at || latches_[at] >= 0; }
    /// Whether control comes to the instructions after `first` only by way of it, and leaves them
    /// only by way of `last`.
    [[nodiscard]] bool isSealed(int first, int last) const;

private:
    std::span<const Instruction> code_;
    std::vector<int> first_;
    std::vector<int> latches_;
};

/// Whether an open list waits for it, or for the call that it is the prefix of.
inline bool takesList(std::span<const Instruction> code, size_t at) {
    return bytecode::takesOpenList(code[code[at].op == Opcode::GetMethod ? at + 1 : at]);
}

inline int targetOf(std::span<const Instruction> code, int at) {
    return at + 1 + code[at].d;
}

} // namespace kalua::vm::upstream
