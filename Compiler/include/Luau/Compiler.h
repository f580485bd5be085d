// Kalua's compiler under the C++ names of upstream Luau's. luacode.h describes the options.
#pragma once

#include "Luau/Common.h"
#include "Luau/Location.h"
#include "Luau/ParseOptions.h"
#include "Luau/ParseResult.h"

#include <cstdint>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace Luau {

class BytecodeBuilder;
class BytecodeEncoder;

using CompileConstant = void*;
using LibraryMemberTypeCallback = int (*)(const char* library, const char* member);
using LibraryMemberConstantCallback = void (*)(const char* library, const char* member,
                                               CompileConstant* constant);

/// Laid out as `lua_CompileOptions`.
struct CompileOptions {
    int optimizationLevel = 1;
    int debugLevel = 1;
    int typeInfoLevel = 0;
    int coverageLevel = 0;
    const char* vectorLib = nullptr;
    const char* vectorCtor = nullptr;
    const char* vectorType = nullptr;
    int vectorPrecision = 0;
    const char* const* mutableGlobals = nullptr;
    const char* const* userdataTypes = nullptr;
    const char* const* librariesWithKnownMembers = nullptr;
    LibraryMemberTypeCallback libraryMemberTypeCb = nullptr;
    LibraryMemberConstantCallback libraryMemberConstantCb = nullptr;
    const char* const* disabledBuiltins = nullptr;
};

/// Source that parses but goes past a limit.
class CompileError : public std::runtime_error {
public:
    CompileError(const Location& location, const std::string& message)
        : std::runtime_error(message), location_(location) {}

    [[nodiscard]] const Location& getLocation() const { return location_; }

private:
    Location location_;
};

/// Gives bytes for `luau_load`, as `luau_compile` does. With an encoder they are an error.
std::string compile(const std::string& source, const CompileOptions& options = {},
                    const ParseOptions& parseOptions = {}, BytecodeEncoder* encoder = nullptr);

/// Throws `ParseErrors` or `CompileError`.
void compileOrThrow(BytecodeBuilder& builder, const std::string& source,
                    const CompileOptions& options = {}, const ParseOptions& parseOptions = {});

// For use in `libraryMemberConstantCb`.
void setCompileConstantNil(CompileConstant* constant);
void setCompileConstantBoolean(CompileConstant* constant, bool value);
void setCompileConstantNumber(CompileConstant* constant, double value);
void setCompileConstantInteger64(CompileConstant* constant, int64_t value);
void setCompileConstantVector(CompileConstant* constant, float x, float y, float z, float w);
void setCompileConstantVectord(CompileConstant* constant, double x, double y, double z, double w);
void setCompileConstantString(CompileConstant* constant, const char* bytes, size_t size);

} // namespace Luau

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
