// One compilation: translation, then the backend.
#pragma once

#include "Compile.h"
#include "kalua/CodeGen.h"
#include "translate/Translate.h"

namespace kalua::jit {

class Listener;

struct Compiled {
    /// Empty if the function could not be translated.
    Translation translation;
    backend::CompileResult result;
    /// Slots that its frame takes, with the outgoing area.
    uint32_t frameExtent = 0;
};

/// Throws `std::invalid_argument` for a name in `disabledPasses` that is no pass.
void checkOptions(const JitOptions& options);

/// `request` says what to compile; what `options` decide is filled in here. A fault of the JIT's is
/// a failure in the result. Only a lack of memory is thrown.
Compiled compileFunction(lua_State* L, vm::Proto* proto, TranslateOptions request,
                         const JitOptions& options, const Listener& listener);

} // namespace kalua::jit
