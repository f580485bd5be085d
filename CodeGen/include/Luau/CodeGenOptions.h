// The options of Luau/CodeGen.h. Upstream's hooks into its own IR are left out, since Kalua could
// not honour them: kalua/Bindings.h is how native code learns a host's types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// NOLINTBEGIN(readability-identifier-naming): the names are the interface.
namespace Luau::CodeGen {

enum CodeGenFlags {
    /// Leave a chunk interpreted unless it has `--!native`, or a function with `@native`.
    CodeGen_OnlyNativeModules = 1 << 0,
    /// No effect: a run decides what is hot.
    CodeGen_ColdFunctions = 1 << 1,
};

using AllocationCallback = void(void* context, void* oldPointer, size_t oldSize, void* newPointer,
                                size_t newSize);

struct CompilationOptions {
    unsigned flags = 0;
    /// Accepted without effect.
    const char* const* userdataTypes = nullptr;
    /// Turns on `kalua::JitOptions::recordCounters` for the whole state. Only functions that were
    /// compiled with a `coverageLevel` have counters.
    bool recordCounters = false;
    /// Accepted without effect.
    bool nopPadding = false;
};

using AnnotatorFn = void (*)(void* context, std::string& result, int function, int instruction);

enum class IncludeIrPrefix : uint8_t { No, Yes };
enum class IncludeUseInfo : uint8_t { No, Yes };
enum class IncludeCfgInfo : uint8_t { No, Yes };
enum class IncludeRegFlowInfo : uint8_t { No, Yes };

struct AssemblyOptions {
    enum Target : uint8_t { Host, A64, A64_NoFeatures, X64_Windows, X64_SystemV };

    Target target = Host;
    CompilationOptions compilationOptions;
    /// Give the machine code of all functions in place of text.
    bool outputBinary = false;
    bool includeAssembly = false;
    /// Kalua's IR. With `includeAssembly`, a function's comes before its assembly.
    bool includeIr = false;

    // Accepted without effect: listings always show cold code, types and spills.
    bool includeOutlinedCode = false;
    bool includeIrTypes = false;
    bool includeRegSpills = false;
    IncludeIrPrefix includeIrPrefix = IncludeIrPrefix::Yes;
    IncludeUseInfo includeUseInfo = IncludeUseInfo::Yes;
    IncludeCfgInfo includeCfgInfo = IncludeCfgInfo::Yes;
    IncludeRegFlowInfo includeRegFlowInfo = IncludeRegFlowInfo::Yes;
    /// Never called, since it takes places in upstream's bytecode.
    AnnotatorFn annotator = nullptr;
    void* annotatorContext = nullptr;
};

} // namespace Luau::CodeGen
// NOLINTEND(readability-identifier-naming)

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
