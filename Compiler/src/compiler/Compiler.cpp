#include "compiler/Compiler.h"

#include "bytecode/Liveness.h"
#include "compiler/Functions.h"
#include "syntax/Parser.h"

#include <algorithm>

namespace kalua::vm {

CompileResult compile(std::string_view source, const CompileOptions& options) {
    syntax::Chunk chunk;
    try {
        syntax::parseChunk(source, chunk);

        compiler::ChunkContext context(chunk, options);
        compiler::FunctionState main(context, 0);
        compiler::compileFunction(main, *chunk.main);

        bytecode::Module& module = context.module;
        module.debugLevel = static_cast<uint8_t>(std::clamp(options.debugLevel, 0, 2));
        module.usesExport = chunk.usesExport;
        module.asksForNative = chunk.asksForNative;
        for (bytecode::Function& function : module.functions)
            bytecode::findHeldRegisters(module, function);
        return std::move(module);
    } catch (syntax::SourceError& error) {
        return CompileError{error.position.line, error.position.column, std::move(error.message),
                            chunk.main == nullptr};
    }
}

} // namespace kalua::vm
