// The JIT's functions under upstream's names, for a build that has no JIT. They do what the real
// ones do on a machine that cannot run native code.
#include "Luau/CodeGen.h"

#include "lua.h"
#include "luajitinliner.h"

#include <stdexcept>

int luau_codegen_supported() {
    return 0;
}

void luau_codegen_create(lua_State* /*L*/) {}

void luau_codegen_compile(lua_State* /*L*/, int /*idx*/) {}

void luau_enable_jit_inliner(lua_State* /*L*/) {}

void luau_disable_jit_inliner(lua_State* /*L*/) {}

namespace Luau::CodeGen {

bool isSupported() {
    return false;
}

void create(lua_State* /*L*/) {}

void setPerfLog(void* /*context*/, PerfLogFn /*log*/) {}

bool isNativeExecutionEnabled(lua_State* /*L*/) {
    return false;
}

void setNativeExecutionEnabled(lua_State* /*L*/, bool /*enabled*/) {}

void disableNativeExecutionForFunction(lua_State* /*L*/, int /*level*/) noexcept {}

CompilationResult compile(lua_State* L, int index, unsigned /*flags*/,
                          CompilationStats* /*stats*/) {
    using enum CodeGenCompilationResult;
    return {lua_isLfunction(L, index) != 0 ? CodeGenNotInitialized : NothingToCompile, {}};
}

CompilationResult compile(lua_State* L, int index, const CompilationOptions& options,
                          CompilationStats* stats) {
    return compile(L, index, options.flags, stats);
}

std::string getAssembly(lua_State* /*L*/, int /*index*/, AssemblyOptions /*options*/,
                        LoweringStats* /*stats*/) {
    throw std::invalid_argument("Kalua was built without its JIT");
}

} // namespace Luau::CodeGen
