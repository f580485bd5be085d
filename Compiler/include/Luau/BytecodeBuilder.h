// Where `Luau::compileOrThrow` leaves its result. A host cannot add instructions of its own.
#pragma once

#include "Luau/Bytecode.h"

#include <cstdint>
#include <string>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace Luau {

/// Upstream lets a host scramble opcodes. Kalua takes no encoder but the null one.
class BytecodeEncoder;
struct CompileOptions;
struct ParseOptions;

class BytecodeBuilder {
public:
    /// Only the first two change the listing.
    // NOLINTBEGIN(readability-identifier-naming)
    enum DumpFlags : uint32_t {
        Dump_Code = 1 << 0,
        Dump_Source = 1 << 2,
        Dump_Lines = 1 << 1,
        Dump_Locals = 1 << 3,
        Dump_Remarks = 1 << 4,
        Dump_Types = 1 << 5,
        Dump_Constants = 1 << 6,
    };
    // NOLINTEND(readability-identifier-naming)

    /// Bytes that `luau_load` reports as this error, which starts with ":LINE: ".
    static std::string getError(const std::string& message) { return '\0' + message; }

    void setDumpFlags(uint32_t flags) { flags_ = flags; }
    void setDumpSource(const std::string& source) { source_ = source; }

    [[nodiscard]] const std::string& getBytecode() const { return bytecode_; }
    /// A listing of Kalua's bytecode, if `Dump_Code` was set before compiling.
    [[nodiscard]] std::string dumpEverything() const { return listing_; }

private:
    friend void compileOrThrow(BytecodeBuilder& builder, const std::string& source,
                               const CompileOptions& options, const ParseOptions& parseOptions);

    uint32_t flags_ = 0;
    std::string source_;
    std::string bytecode_;
    std::string listing_;
};

} // namespace Luau

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
