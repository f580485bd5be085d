// Remarks, as they are worded: from the IR of a compilation, at an exit, or on a slow path. Each
// function here only reads, so asking for remarks changes neither code nor behaviour.
#pragma once

#include "engine/Listener.h"
#include "report/Gains.h"

namespace kalua::jit {

/// A remark, and which of the samples of a run it is to blame for.
struct Finding {
    enum class Scope : uint8_t {
        Instruction, ///< the code of instruction `first`, and what that allocates
        SlowPath,    ///< the same, but for the part that native code does itself
        Loop,        ///< the native code of the instructions `first` to `last`
        Function,    ///< interpreting the function after it had been compiled, and recompiling it
    };

    Remark remark;
    /// The part of that time which following its advice saves; see Gains.h.
    double gain = 0;
    Scope scope = Scope::Instruction;
    /// The id of a prototype.
    int32_t function = 0;
    int first = 0;
    int last = 0;
    /// Findings with the same one are mended by the same change. If it is empty, no other is.
    std::string subject{};
    /// Its advice holds only if what this instruction makes is garbage soon; -1 for none.
    int shortLived = -1;

    /// Gives it a subject, which is its own only within its function.
    Finding&& aboutLocal(std::string_view name) && {
        subject = std::to_string(function).append(" ").append(name);
        return std::move(*this);
    }
    Finding&& about(std::string name) && {
        subject = std::move(name);
        return std::move(*this);
    }
};

// Decisions.cpp

/// What the translator and the backend decided, read from the optimized IR and from feedback.
std::vector<Finding> findDecisions(const Compiled& compiled);
Finding notCompiled(const vm::Proto* proto, const std::string& reason);

// Allocations.cpp

/// `isInLoop` if the constructor is, and otherwise it runs once in each call.
Finding explainAllocation(const Materialization& made, const Position& escape, bool isInLoop);

// Idioms.cpp: what the bytecode alone shows, and so holds in every tier.

std::optional<Finding> explainIdiom(const vm::Proto* proto, int pc);

// LoopForms.cpp. A loop is the instructions from `first` to its back edge at `last`.

/// Whether it only computes with items of arrays or buffers, and stores some. No other loop is one
/// change away from being vectorized.
bool isArrayKernel(const vm::Proto* proto, int first, int last);
/// Whether it is counted arithmetic in parts that need nothing of each other, so it can be split.
bool hasSeparateParts(const vm::Proto* proto, int first, int last);
/// Whether the instruction's key is the counter of a numeric `for` around it.
bool isIndexedByCounter(const vm::Proto* proto, int pc);

// SlowPaths.cpp

/// The thread has just left native code at `exit`, and its top frame is the interpreter's.
Finding explainExit(const lua_State* L, const NativeCode& code, const SafepointInfo& exit);

/// The helper is about to run.
Finding explainFallback(lua_State* L, Helper helper, const HelperOperands& operands,
                        const Position& position);

// BytecodeListing.cpp

std::string bytecodeListing(const vm::Proto* proto, const backend::SourceLines& sourceLines);

// Wording.cpp

Remark remarkAt(const vm::Proto* proto, int pc, Remark::Kind kind, std::string message,
                std::string advice = {});
/// Of one instruction.
Finding findingAt(const vm::Proto* proto, int pc, Remark::Kind kind, std::string message,
                  std::string advice = {}, double gain = 0);
/// In backticks.
std::string quoted(std::string_view code);
/// Replaces each `$1`, `$2`... in `pattern`.
std::string fill(std::string_view pattern, std::initializer_list<std::string_view> parts);
/// `couldBeDense` if there is evidence that its keys would fill much of an array.
Finding outsideArray(const vm::Proto* proto, int pc, bool couldBeDense);

} // namespace kalua::jit
