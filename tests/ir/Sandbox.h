// A small world for IR to run in, interpreted or natively and in either convention: some memory,
// some helpers, and a record of all that a function did to them.
#pragma once

#include "Link.h"
#include "runtime/CodeHeap.h"

namespace kalua::backend::test {

/// The memory has a region for each of the alias classes 0 to 3, and then one that never changes.
inline constexpr int32_t kRegionBytes = 256;
inline constexpr AliasClass kRegionCount = 4;
inline constexpr int32_t kImmutableRegion = kRegionCount * kRegionBytes;
using SandboxMemory = std::array<uint64_t, (kImmutableRegion + kRegionBytes) / 8>;

/// A word past the memory, which no observation shows: it may hold the address of a function.
inline constexpr int32_t kHiddenWord = sizeof(SandboxMemory);

/// The ColdCall at this offset from Global changes region 0, and moves a native stack.
inline constexpr int32_t kScribbleHelper = 0;
/// This one only moves the stack.
inline constexpr int32_t kPollHelper = 8;

// C functions. All but `mixPure` add their arguments and the whole memory to the trace.

int64_t observe(int64_t value);
/// Changes region 0.
int64_t scribble(int64_t value);
/// To be called as a runtime call. It changes region 0, and moves a native stack.
int64_t collect(void* context, int64_t value);
int64_t mixPure(int64_t a, double b);
/// Takes more of each kind than there are registers for.
double manyArguments(int32_t, double, int64_t, float, int64_t, double, int32_t, float, int64_t,
                     double, int64_t, double, int32_t, float, int64_t, double, int64_t, float,
                     int32_t, double);

/// Functions that share a module, or one that stands alone. A run calls the first.
using Program = std::vector<std::unique_ptr<Function>>;

struct Observation {
    struct Trap {
        uint32_t symbol;
        uint32_t line;
        uint32_t id;
        bool isMemoryAccess;

        bool operator==(const Trap&) const = default;
    };

    uint64_t result = 0;
    /// The id of the last guard that failed.
    std::optional<uint32_t> exit;
    std::optional<Trap> trap;
    /// A hash of every call, safepoint and exit, with its values.
    uint64_t trace = 0;
    SandboxMemory memory{};

    bool operator==(const Observation&) const = default;
    std::string describe() const;
};

struct Executable {
    Convention convention;
    std::vector<Type> parameters;
    Type resultType;
    uint32_t outgoingBytes;
    LinkedCode linked;
    InstalledCode code;

    const CompileResult& compiled() const { return linked.functions[0]; }
};

/// The memory's address. At the start of each run its word `n` holds `n`, if `seed` is 0.
uint64_t memoryAddress();
/// Of as much memory again, in which every access faults. The bytes before it can be read.
uint64_t protectedAddress();

struct InstalledStubs {
    const Stubs& made;
    InstalledCode code;
};
const InstalledStubs& sandboxStubs();

/// Checked options for this machine, with the sandbox's layout and exit handler.
CompileOptions sandboxOptions();
/// Throws if there is no code.
Executable install(const Program& program, const CompileOptions& options);

Observation runInterpreted(const Program& program, std::span<const uint64_t> arguments,
                           uint64_t seed);
Observation runNatively(const Executable& executable, std::span<const uint64_t> arguments,
                        uint64_t seed);

} // namespace kalua::backend::test
