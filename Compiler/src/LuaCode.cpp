#include "luacode.h"

#include "HostOptions.h"
#include "bytecode/Compiling.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace kalua::vm {
namespace {

void promise(lua_CompileConstant* constant, bytecode::Constant value) {
    *reinterpret_cast<PromisedConstant*>(constant) = std::move(value);
}

} // namespace
} // namespace kalua::vm

using kalua::vm::promise;

char* luau_compile(const char* source, size_t size, lua_CompileOptions* options, size_t* outsize) {
    const kalua::vm::Compiling marked;
    *outsize = 0;
    try {
        const std::string bytes =
            kalua::vm::bytesOf(kalua::vm::compileForHost({source, size}, options));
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
                                      float w) {
    promise(constant, kalua::vm::bytecode::Vector{x, y, z, w});
}

void luau_set_compile_constant_vectord(lua_CompileConstant* constant, double x, double y, double z,
                                       double w) {
    luau_set_compile_constant_vector(constant, static_cast<float>(x), static_cast<float>(y),
                                     static_cast<float>(z), static_cast<float>(w));
}

void luau_set_compile_constant_string(lua_CompileConstant* constant, const char* s, size_t l) {
    promise(constant, std::string(s, l));
}
