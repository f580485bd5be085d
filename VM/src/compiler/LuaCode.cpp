#include "luacode.h"

#include "bytecode/Serialize.h"
#include "compiler/Compiler.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace kalua::vm {
namespace {

/// What a lua_CompileConstant* really points at.
using PromisedConstant = std::optional<bytecode::Constant>;

void promise(lua_CompileConstant* constant, bytecode::Constant value) {
    *reinterpret_cast<PromisedConstant*>(constant) = std::move(value);
}

std::vector<std::string> namesIn(const char* const* list) {
    std::vector<std::string> names;
    for (; list && *list; ++list)
        names.emplace_back(*list);
    return names;
}

CompileOptions optionsOf(const lua_CompileOptions& host) {
    CompileOptions options{host.optimizationLevel, host.debugLevel, host.coverageLevel,
                           namesIn(host.mutableGlobals), namesIn(host.disabledBuiltins)};
    if (host.vectorCtor && host.vectorLib)
        options.vectorConstructor.append(host.vectorLib).append(".");
    if (host.vectorCtor)
        options.vectorConstructor.append(host.vectorCtor);
    if (host.vectorType)
        options.vectorType = host.vectorType;
    if (host.libraryMemberConstantCb)
        options.memberConstant = [ask = host.libraryMemberConstantCb,
                                  libraries = namesIn(host.librariesWithKnownMembers)](
                                     std::string_view library, std::string_view member) {
            PromisedConstant value;
            if (const auto known = std::ranges::find(libraries, library); known != libraries.end())
                ask(known->c_str(), std::string(member).c_str(),
                    reinterpret_cast<lua_CompileConstant*>(&value));
            return value;
        };
    return options;
}

std::string bytecodeOf(std::string_view source, const lua_CompileOptions* host) {
    const CompileResult result = compile(source, host ? optionsOf(*host) : CompileOptions{});
    if (const auto* error = std::get_if<CompileError>(&result))
        return bytecode::serializeError(std::string(":")
                                            .append(std::to_string(error->line))
                                            .append(": ")
                                            .append(error->message));
    return bytecode::serialize(std::get<bytecode::Module>(result));
}

} // namespace
} // namespace kalua::vm

using kalua::vm::promise;

char* luau_compile(const char* source, size_t size, lua_CompileOptions* options, size_t* outsize) {
    *outsize = 0;
    try {
        const std::string bytes = kalua::vm::bytecodeOf({source, size}, options);
        auto* copy = static_cast<char*>(std::malloc(bytes.size()));
        if (copy)
            *outsize = bytes.copy(copy, bytes.size());
        return copy;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

void luau_set_compile_constant_nil(lua_CompileConstant* constant) {
    promise(constant, {});
}

void luau_set_compile_constant_boolean(lua_CompileConstant* constant, int b) {
    promise(constant, b != 0);
}

void luau_set_compile_constant_number(lua_CompileConstant* constant, double n) {
    promise(constant, n);
}

void luau_set_compile_constant_integer64(lua_CompileConstant* constant, int64_t l) {
    promise(constant, l);
}

void luau_set_compile_constant_vector(lua_CompileConstant* constant, float x, float y, float z,
                                      float /*w*/) {
    promise(constant, kalua::vm::bytecode::Vector{x, y, z});
}

void luau_set_compile_constant_vectord(lua_CompileConstant* constant, double x, double y, double z,
                                       double /*w*/) {
    luau_set_compile_constant_vector(constant, static_cast<float>(x), static_cast<float>(y),
                                     static_cast<float>(z), 0);
}

void luau_set_compile_constant_string(lua_CompileConstant* constant, const char* s, size_t l) {
    promise(constant, std::string(s, l));
}
