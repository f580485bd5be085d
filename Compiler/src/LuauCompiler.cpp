#include "HostOptions.h"
#include "Luau/BytecodeBuilder.h"
#include "Luau/Compiler.h"
#include "bytecode/Listing.h"

#include <bit>

namespace Luau {
namespace {

kalua::vm::CompileResult compileWith(const std::string& source, const CompileOptions& options) {
    const auto inC = std::bit_cast<lua_CompileOptions>(options);
    return kalua::vm::compileForHost(source, &inC);
}

} // namespace

std::string compile(const std::string& source, const CompileOptions& options,
                    const ParseOptions& /*parseOptions*/, BytecodeEncoder* encoder) {
    if (encoder != nullptr)
        return BytecodeBuilder::getError(": Kalua's compiler takes no BytecodeEncoder");
    return kalua::vm::bytesOf(compileWith(source, options));
}

void compileOrThrow(BytecodeBuilder& builder, const std::string& source,
                    const CompileOptions& options, const ParseOptions& /*parseOptions*/) {
    const kalua::vm::CompileResult result = compileWith(source, options);
    if (const auto* error = std::get_if<kalua::vm::CompileError>(&result)) {
        const Position place{static_cast<unsigned>(error->line - 1),
                             static_cast<unsigned>(error->column - 1)};
        if (error->isOfSyntax)
            throw ParseErrors({ParseError({place, place}, error->message)});
        throw CompileError({place, place}, error->message);
    }
    builder.bytecode_ = kalua::vm::bytesOf(result);
    if ((builder.flags_ & BytecodeBuilder::Dump_Code) != 0) {
        const bool quotes = (builder.flags_ & BytecodeBuilder::Dump_Source) != 0;
        builder.listing_ = kalua::vm::bytecode::listing(
            std::get<kalua::vm::bytecode::Module>(result), quotes ? builder.source_ : "");
    }
}

void setCompileConstantNil(CompileConstant* constant) {
    luau_set_compile_constant_nil(constant);
}

void setCompileConstantBoolean(CompileConstant* constant, bool value) {
    luau_set_compile_constant_boolean(constant, value ? 1 : 0);
}

void setCompileConstantNumber(CompileConstant* constant, double value) {
    luau_set_compile_constant_number(constant, value);
}

void setCompileConstantInteger64(CompileConstant* constant, int64_t value) {
    luau_set_compile_constant_integer64(constant, value);
}

void setCompileConstantVector(CompileConstant* constant, float x, float y, float z, float w) {
    luau_set_compile_constant_vector(constant, x, y, z, w);
}

void setCompileConstantVectord(CompileConstant* constant, double x, double y, double z, double w) {
    luau_set_compile_constant_vectord(constant, x, y, z, w);
}

void setCompileConstantString(CompileConstant* constant, const char* bytes, size_t size) {
    luau_set_compile_constant_string(constant, bytes, size);
}

} // namespace Luau
