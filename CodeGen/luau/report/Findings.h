// Remarks, as they are worded: from the IR of a compilation, at an exit, or on a slow path. Each
// function here only reads, so asking for remarks changes neither code nor behaviour.
#pragma once

#include "engine/Listener.h"

namespace kalua::jit {

/// A remark, and which of the samples of a run it is to blame for.
struct Finding {
    enum class Scope : uint8_t {
        Line,     ///< the native code of line `first`
        Loop,     ///< that of the lines `first` to `last` which nothing else explains
        SlowPath, ///< the helper that one site calls
        Function, ///< interpreting and compiling the function whose id is `first`
    };

    Remark remark;
    Scope scope = Scope::Line;
    int first = 0;
    int last = 0;
};

// Decisions.cpp

/// What the translator and the backend decided, read from the optimized IR and from feedback.
std::vector<Finding> findDecisions(const Translation& translation, const FunctionStats& stats);
Finding notCompiled(const vm::Proto* proto, const std::string& reason);

// SlowPaths.cpp

/// The thread has just left native code at `exit`, and its top frame is the interpreter's.
Remark explainExit(const lua_State* L, const NativeCode& code, const SafepointInfo& exit);

/// The helper is about to run.
Remark explainFallback(lua_State* L, Helper helper, const HelperOperands& operands,
                       const Position& position);

// BytecodeListing.cpp

std::string bytecodeListing(const vm::Proto* proto, const backend::SourceLines& sourceLines);

// Wording.cpp

Remark remarkAt(const vm::Proto* proto, int pc, Remark::Kind kind, std::string message,
                std::string advice = {});
/// In backticks.
std::string quoted(std::string_view code);
/// Replaces each `$1`, `$2`... in `pattern`.
std::string fill(std::string_view pattern, std::initializer_list<std::string_view> parts);
Remark outsideArray(const vm::Proto* proto, int pc);

} // namespace kalua::jit
