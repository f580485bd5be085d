// All that the engine tells of its work. A listener only reads, so having one changes neither code
// nor behaviour.
#pragma once

#include "engine/Compiler.h"

namespace kalua::jit {

/// The first operands of a helper.
using HelperOperands = std::array<uint64_t, 3>;

class Listener {
public:
    virtual ~Listener() = default;

    /// Says what the backend is to record while it compiles `proto`.
    virtual void willCompile(const vm::Proto* proto, backend::CompileOptions& wanted) const = 0;
    /// Comes after installing, if the code is to be installed. It may take the result's listings.
    virtual void compiled(Compiled& compiled, const std::string& id, unsigned version) = 0;
    /// A compilation has been given up before it had an outcome.
    virtual void abandoned() noexcept = 0;
    /// The thread has just been deoptimized.
    virtual void exited(const lua_State* L, const NativeCode& code,
                        const SafepointInfo& exit) noexcept = 0;
    /// A helper of the kind Fallback is about to run. Told only if `countsFallbacks`.
    virtual void fallsBack(lua_State* L, Helper helper,
                           const HelperOperands& operands) noexcept = 0;

    /// No function, since it is asked on every slow path.
    bool countsFallbacks = false;
};

} // namespace kalua::jit
