#include "compiler/FunctionCompiler.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr size_t kMaxLocals = 200;
constexpr size_t kMaxUpvalues = 200;

} // namespace

ChunkContext::ChunkContext(Chunk& chunk, const CompileOptions& options)
    : chunk(chunk), options(options), folder(chunk, options), hints(chunk, options, folder),
      variables(chunk.variables.size()) {
    for (const Index* store : chunk.stores)
        if (const auto* local = store->object->tryAs<Local>())
            variables[local->variable->id].storedKeys.push_back(store->key);
}

FunctionCompiler::FunctionCompiler(ChunkContext& context, int depth)
    : context(context), folder(context.folder), depth(depth) {}

void FunctionCompiler::compile(const Function& function) {
    bytecode::Function& result = code.function;
    result.name = function.name;
    result.line = function.position.line;
    result.isVararg = function.isVararg;
    result.parameterCount = static_cast<uint8_t>(function.parameters.size());

    code.position = function.position;
    const Scope scope = openScope();
    for (const Variable* parameter : function.parameters) {
        result.parameterHints.push_back(context.hints.of(*parameter));
        declare(*parameter, reserve(1));
    }
    for (const Statement* statement : function.body)
        compileStatement(*statement);
    code.position = function.end;
    code.emit(Opcode::Return, 0, 0);
    closeScope(scope);

    code.finish(context.options.optimizationLevel > 0 && context.options.debugLevel < 2);
    context.module.functions.push_back(std::move(result));
}

int FunctionCompiler::reserve(int count) {
    if (top + count > kMaxRegisters)
        fail(code.position, {"Out of registers when trying to allocate ", std::to_string(count),
                             " registers: exceeded limit ", std::to_string(kMaxRegisters)});
    top += count;
    code.function.frameSize = static_cast<uint8_t>(std::max<int>(code.function.frameSize, top));
    return top - count;
}

/// Where a call or a list of operands should start: at its own target, if nothing lies above.
int FunctionCompiler::startList(int target) {
    if (scratch(target) != kNone && target + 1 == top)
        top = target;
    return top;
}

void FunctionCompiler::move(int target, int source) {
    if (target != source)
        code.emit(Opcode::Move, target, source);
}

/// Brings into scope a variable whose value is in `reg`.
void FunctionCompiler::declare(const Variable& variable, int reg) {
    if (openLocals.size() == kMaxLocals)
        fail(variable.position, {"Out of local registers when trying to allocate ", variable.name,
                                 ": exceeded limit ", std::to_string(kMaxLocals)});
    if (isCell(variable))
        code.emit(Opcode::NewCell, reg, reg);
    context.variables[variable.id].reg = reg;
    localsEnd = std::max(localsEnd, reg + 1);
    openLocals.push_back(code.function.locals.size());
    code.function.locals.push_back(
        {std::string(variable.name), code.size(), 0, static_cast<uint8_t>(reg), isCell(variable)});
}

void FunctionCompiler::closeScope(Scope scope) {
    for (; openLocals.size() > scope.openLocals; openLocals.pop_back())
        code.function.locals[openLocals.back()].end = code.size();
    top = localsEnd = scope.localsEnd;
}

/// The variable, if the expression is one that has a register in this function.
const Variable* FunctionCompiler::ownVariable(const Expression& expression) {
    const auto* local = ungrouped(expression).tryAs<Local>();
    const bool isOwn = local && local->variable->functionDepth == depth &&
                       context.variables[local->variable->id].reg != kNone;
    return isOwn ? local->variable : nullptr;
}

/// The register that already holds the expression's value, or kNone.
int FunctionCompiler::registerOf(const Expression& expression) {
    const Variable* variable = ownVariable(expression);
    return variable && !isCell(*variable) ? context.variables[variable->id].reg : kNone;
}

int FunctionCompiler::upvalueOf(const Variable& variable) {
    const auto index = std::ranges::find(upvalues, &variable) - upvalues.begin();
    if (index == std::ssize(upvalues)) {
        if (upvalues.size() == kMaxUpvalues)
            fail(code.position, {"Out of upvalue registers when trying to allocate ", variable.name,
                                 ": exceeded limit ", std::to_string(kMaxUpvalues)});
        upvalues.push_back(&variable);
        code.function.upvalueNames.emplace_back(variable.name);
    }
    return static_cast<int>(index);
}

void FunctionCompiler::compileClosure(const Function& function, int target) {
    const auto child = std::make_unique<FunctionCompiler>(context, depth + 1);
    child->compile(function);

    code.position = function.position;
    for (const Variable* variable : child->upvalues) {
        const bool fromUpvalue = variable->functionDepth != depth;
        const int index = fromUpvalue ? upvalueOf(*variable) : context.variables[variable->id].reg;
        context.module.functions.back().captures.push_back(
            {fromUpvalue, isCell(*variable), static_cast<uint8_t>(index)});
    }
    const bool isShared = canShare(*child, function);
    if (isShared)
        context.sharedClosures.insert(&function);
    code.emit(isShared ? Opcode::SharedClosure : Opcode::Closure, target, 0, 0,
              std::ssize(code.function.children));
    code.function.children.push_back(context.module.functions.size() - 1);
}

/// Programs can see, by `==`, that Luau makes only one closure of a function whose upvalues are set
/// once for the whole run of the chunk, or are such closures themselves.
bool FunctionCompiler::canShare(const FunctionCompiler& child, const Function& function) const {
    if (context.options.optimizationLevel == 0 || context.chunk.mentionsEnvironments)
        return false;
    return std::ranges::all_of(child.upvalues, [&](const Variable* variable) {
        return !variable->isAssigned && ((variable->functionDepth == 0 && !variable->isInLoop) ||
                                         variable->initializer == &function ||
                                         context.sharedClosures.contains(variable->initializer));
    });
}

} // namespace kalua::vm::compiler
