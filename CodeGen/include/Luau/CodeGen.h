// Kalua's JIT under the C++ names of upstream's code generator. kalua/CodeGen.h has more options.
#pragma once

#include "Luau/CodeGenCommon.h"
#include "Luau/CodeGenOptions.h"
#include "Luau/LoweringStats.h"

#include <array>
#include <memory>
#include <vector>

#pragma GCC visibility push(default)

struct lua_State;

namespace Luau::CodeGen {

/// `compile` gives only the first four, since it generates no code yet.
enum class CodeGenCompilationResult : uint8_t {
    Success,
    NothingToCompile,
    NotNativeModule,
    CodeGenNotInitialized,
    CodeGenOverflowInstructionLimit,
    CodeGenOverflowBlockLimit,
    CodeGenOverflowBlockInstructionLimit,
    CodeGenAssemblerFinalizationFailure,
    CodeGenLoweringFailure,
    AllocationFailed,
    Count,
};

std::string toString(const CodeGenCompilationResult& result);

struct ProtoCompilationFailure {
    CodeGenCompilationResult result = CodeGenCompilationResult::Success;
    std::string debugname;
    int line = -1;
};

struct CompilationResult {
    CodeGenCompilationResult result = CodeGenCompilationResult::Success;
    /// Always empty. `kalua::report` tells of functions that fail later.
    std::vector<ProtoCompilationFailure> protoFailures;

    [[nodiscard]] bool hasErrors() const { return result != CodeGenCompilationResult::Success; }
};

/// `compile` adds to these. The sizes of native code stay as they are, since there is none yet.
struct CompilationStats {
    size_t bytecodeSizeBytes = 0;
    size_t nativeCodeSizeBytes = 0;
    size_t nativeDataSizeBytes = 0;
    size_t nativeMetadataSizeBytes = 0;
    // Each counts the functions that were newly let to become native.
    uint32_t functionsTotal = 0;
    uint32_t functionsCompiled = 0;
    uint32_t functionsBound = 0;
};

bool isSupported();

/// States never share code, since it is made for what one has run. So a context is empty.
class SharedCodeGenContext {};
using SharedCodeGenContextDeleter = std::default_delete<const SharedCodeGenContext>;
using UniqueSharedCodeGenContext =
    std::unique_ptr<SharedCodeGenContext, SharedCodeGenContextDeleter>;

inline UniqueSharedCodeGenContext
createSharedCodeGenContext(AllocationCallback* /*callback*/ = nullptr,
                           void* /*context*/ = nullptr) {
    return UniqueSharedCodeGenContext(new SharedCodeGenContext);
}
inline UniqueSharedCodeGenContext createSharedCodeGenContext(size_t /*blockSize*/,
                                                             size_t /*maxTotalSize*/,
                                                             AllocationCallback* /*callback*/,
                                                             void* /*context*/) {
    return createSharedCodeGenContext();
}
inline void destroySharedCodeGenContext(const SharedCodeGenContext* context) noexcept {
    delete context;
}

/// As `luau_codegen_create`. The other arguments have no effect, and the callback is never called.
void create(lua_State* L);
inline void create(lua_State* L, SharedCodeGenContext* /*context*/) {
    create(L);
}
inline void create(lua_State* L, AllocationCallback* /*callback*/, void* /*context*/) {
    create(L);
}
inline void create(lua_State* L, size_t /*blockSize*/, size_t /*maxTotalSize*/,
                   AllocationCallback* /*callback*/, void* /*context*/) {
    create(L);
}

[[nodiscard]] bool isNativeExecutionEnabled(lua_State* L);
/// Turning it off discards all native code, which is made again as needed once it is back on.
void setNativeExecutionEnabled(lua_State* L, bool enabled);
/// Keeps the Luau function that runs at that level of the stack in the interpreter from now on.
void disableNativeExecutionForFunction(lua_State* L, int level) noexcept;

/// No effect: native code finds the types of userdata by running.
using UserdataRemapperCallback = uint8_t(void* context, const char* name, size_t nameLength);
inline void setUserdataRemapper(lua_State* /*L*/, void* /*context*/,
                                UserdataRemapperCallback /*callback*/) {}

/// As `luau_codegen_compile`: lets the function and those inside it become native when that pays.
CompilationResult compile(lua_State* L, int index, unsigned flags = 0,
                          CompilationStats* stats = nullptr);
CompilationResult compile(lua_State* L, int index, const CompilationOptions& options,
                          CompilationStats* stats = nullptr);

using ModuleId = std::array<uint8_t, 16>;
inline CompilationResult compile(const ModuleId& /*module*/, lua_State* L, int index,
                                 unsigned flags = 0, CompilationStats* stats = nullptr) {
    return compile(L, index, flags, stats);
}
inline CompilationResult compile(const ModuleId& /*module*/, lua_State* L, int index,
                                 const CompilationOptions& options,
                                 CompilationStats* stats = nullptr) {
    return compile(L, index, options, stats);
}

/// As `kalua::compileNow`. It adds to `stats`, whose `functionStatsFlags` say which rows to keep.
/// Throws `std::invalid_argument` if the value is not a Luau function.
std::string getAssembly(lua_State* L, int index, AssemblyOptions options = {},
                        LoweringStats* stats = nullptr);

using PerfLogFn = void (*)(void* context, uintptr_t address, unsigned size, const char* symbol);
/// Is told of the code of each state that is given to `create` afterwards.
void setPerfLog(void* context, PerfLogFn log);

} // namespace Luau::CodeGen

#pragma GCC visibility pop
