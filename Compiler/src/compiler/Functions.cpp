#include "compiler/Functions.h"

#include "compiler/Coverage.h"
#include "compiler/Statements.h"

#include <algorithm>
#include <memory>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

/// Programs can see, by `==`, that Luau makes only one closure of a function whose upvalues are set
/// once for the whole run of the chunk, or are such closures themselves.
bool canShare(ChunkContext& context, const Scopes& child, const Function& function) {
    if (context.options.optimizationLevel == 0 || context.chunk.mentionsEnvironments)
        return false;
    return std::ranges::all_of(child.upvalues(), [&](const Variable* variable) {
        return !variable->isAssigned && ((variable->functionDepth == 0 && !variable->isInLoop) ||
                                         variable->initializer == &function ||
                                         context.sharedClosures.contains(variable->initializer));
    });
}

/// Kept apart, since its frame would otherwise be on the stack once for each function that nests.
[[gnu::noinline]] void emitClosure(FunctionState& state, const Scopes& child,
                                   const Function& function, int target) {
    Assembler& code = state.code;
    code.position = function.position;
    for (const Variable* variable : child.upvalues()) {
        const bool fromUpvalue = variable->functionDepth != state.scopes.depth();
        const int index = fromUpvalue ? state.scopes.upvalueOf(*variable)
                                      : state.context.variables[variable->id].reg;
        state.context.module.functions.back().captures.push_back(
            {fromUpvalue, isCell(*variable), static_cast<uint16_t>(index)});
    }
    const bool isShared = canShare(state.context, child, function);
    if (isShared)
        state.context.sharedClosures.insert(&function);
    code.emit(isShared ? Opcode::SharedClosure : Opcode::Closure, target, 0, 0,
              std::ssize(code.function.children));
    code.function.children.push_back(state.context.module.functions.size() - 1);
}

} // namespace

void compileFunction(FunctionState& state, const Function& function) {
    Assembler& code = state.code;
    bytecode::Function& result = code.function;
    result.name = function.name;
    result.line = function.position.line;
    result.isVararg = function.isVararg;
    result.parameterCount = static_cast<uint8_t>(function.parameters.size());

    code.position = function.position;
    const Scope scope = state.scopes.open();
    for (const Variable* parameter : function.parameters) {
        result.parameterHints.push_back(state.context.hints.of(*parameter));
        state.scopes.declare(*parameter, state.registers.reserve(1));
    }
    for (const Statement* statement : reportedPartOf(state, function.body))
        compileStatement(state, *statement);
    assert(state.waitingCounters.empty());
    code.position = function.end;
    code.emit(Opcode::Return, 0, 0);
    state.scopes.close(scope);

    code.finish(state.context.options.optimizationLevel > 0 &&
                state.context.options.debugLevel < 2);
    state.context.module.functions.push_back(std::move(result));
}

void compileClosure(FunctionState& state, const Function& function, int target) {
    const auto child = std::make_unique<FunctionState>(state.context, state.scopes.depth() + 1);
    compileFunction(*child, function);
    emitClosure(state, child->scopes, function, target);
}

} // namespace kalua::vm::compiler
