#include "compiler/FunctionCompiler.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

void FunctionCompiler::compileBlock(Block block) {
    const Scope scope = openScope();
    for (const Statement* statement : block)
        compileStatement(*statement);
    closeScope(scope);
}

void FunctionCompiler::compileStatement(const Statement& statement) {
    code.position = statement.position;
    if (context.options.coverageLevel > 0 && statement.kind != StatementKind::Do)
        code.emit(Opcode::Coverage, 0);

    switch (statement.kind) {
    case StatementKind::Declaration: compileDeclaration(statement.as<Declaration>()); break;
    case StatementKind::Assignment:
        if (const auto& assignment = statement.as<Assignment>();
            assignment.targets.size() == 1 && assignment.values.size() == 1)
            compileAssignment(*assignment.targets[0], *assignment.values[0]);
        else
            compileMultipleAssignment(assignment);
        break;
    case StatementKind::Update: compileUpdate(*statement.as<Update>().operation); break;
    case StatementKind::Call: pushCall(*statement.as<CallStatement>().call, 0); break;
    case StatementKind::Do: compileBlock(statement.as<Do>().body); break;
    case StatementKind::If: compileIf(statement.as<If>()); break;
    case StatementKind::While: compileWhile(statement.as<While>()); break;
    case StatementKind::Repeat: compileRepeat(statement.as<Repeat>()); break;
    case StatementKind::NumericFor: compileNumericFor(statement.as<NumericFor>()); break;
    case StatementKind::GenericFor: compileGenericFor(statement.as<GenericFor>()); break;
    case StatementKind::Return: compileReturn(statement.as<Return>()); break;
    case StatementKind::Break: code.emitJump(Opcode::Jump, loops.back().end); break;
    case StatementKind::Continue: code.emitJump(Opcode::Jump, loops.back().next); break;
    }
    top = localsEnd;
}

void FunctionCompiler::compileIf(const If& statement) {
    const Label end = code.newLabel();
    for (const auto& [condition, body] : statement.arms) {
        if (const std::optional<Label> exit = exitOf(body)) {
            jumpIf(*condition, true, *exit);
            continue;
        }
        const Label next = code.newLabel();
        jumpIf(*condition, false, next);
        compileBlock(body);
        if (condition != statement.arms.back().condition || !statement.otherwise.empty())
            code.emitJump(Opcode::Jump, end);
        code.bind(next);
    }
    compileBlock(statement.otherwise);
    code.bind(end);
}

/// Where a block of nothing but `break` or `continue` goes, so that a condition can go there
/// itself.
std::optional<Label> FunctionCompiler::exitOf(Block block) {
    if (block.empty() || context.options.coverageLevel > 0 || context.options.debugLevel > 1)
        return std::nullopt;
    if (block[0]->kind == StatementKind::Break)
        return loops.back().end;
    if (block[0]->kind == StatementKind::Continue)
        return loops.back().next;
    return std::nullopt;
}

FunctionCompiler::LoopLabels FunctionCompiler::newLoop() {
    return loops.emplace_back(LoopLabels{code.newLabel(), code.newLabel(), code.newLabel()});
}

void FunctionCompiler::beginLoop() {
    ++code.loopDepth;
    code.bind(loops.back().head);
}

void FunctionCompiler::endLoop() {
    --code.loopDepth;
    code.bind(loops.back().end);
    loops.pop_back();
}

void FunctionCompiler::compileWhile(const While& loop) {
    const LoopLabels labels = newLoop();
    beginLoop();
    jumpIf(*loop.condition, false, labels.end);
    compileBlock(loop.body);
    code.bind(labels.next);
    code.position = loop.position;
    code.emitJump(Opcode::Loop, labels.head);
    endLoop();
}

void FunctionCompiler::compileRepeat(const Repeat& loop) {
    const LoopLabels labels = newLoop();
    beginLoop();
    const Scope scope = openScope();
    // Variables that a `continue` jumps over have no value at the condition, so they end before it.
    const auto firstSkipped = std::ranges::find_if(loop.body, [](const Statement* statement) {
        const auto* declaration = statement->tryAs<Declaration>();
        return declaration && declaration->variables[0]->skippedAtLine != 0;
    });
    for (const Statement* statement : Block(loop.body.begin(), firstSkipped))
        compileStatement(*statement);
    compileBlock({firstSkipped, loop.body.end()});

    code.bind(labels.next);
    jumpIf(*loop.condition, true, labels.end);
    closeScope(scope);
    code.emitJump(Opcode::Loop, labels.head);
    endLoop();
}

void FunctionCompiler::compileNumericFor(const NumericFor& loop) {
    const Scope scope = openScope();
    const int index = top;
    pushExactly(loop.range, 3);
    localsEnd = top;
    context.hints.noteLoop(loop);

    const LoopLabels labels = newLoop();
    code.position = loop.position;
    code.emitJump(Opcode::ForPrepare, labels.end, index);
    beginLoop();
    const Scope iteration = openScope();
    const int variable = loop.variable->isAssigned ? reserve(1) : index;
    move(variable, index);
    declare(*loop.variable, variable);
    compileBlock(loop.body);
    closeScope(iteration);

    code.bind(labels.next);
    code.position = loop.position;
    code.emitJump(Opcode::ForLoop, labels.head, index);
    endLoop();
    closeScope(scope);
}

void FunctionCompiler::compileGenericFor(const GenericFor& loop) {
    constexpr int kIteratorCallSize = kFrameHeader + 2;
    const Scope scope = openScope();
    pushExactly(loop.values, 3);
    localsEnd = top;
    context.hints.noteLoop(loop);

    code.position = loop.position;
    const int first = reserve(kIteratorCallSize);
    top = first;
    const LoopLabels labels = newLoop();
    code.emitJump(Opcode::IterPrepare, labels.next, first);
    beginLoop();
    const Scope iteration = openScope();
    for (const Variable* variable : loop.variables)
        declare(*variable, reserve(1));
    compileBlock(loop.body);
    closeScope(iteration);

    code.bind(labels.next);
    code.position = loop.position;
    code.emitJump(Opcode::IterNext, labels.head, first, 0, static_cast<int>(loop.variables.size()));
    code.emitJump(Opcode::IterCheck, labels.head, first);
    endLoop();
    closeScope(scope);
}

void FunctionCompiler::compileReturn(const Return& statement) {
    const Expressions values = statement.values;
    int first = values.empty() ? 0 : registerOf(*values[0]);
    int count = static_cast<int>(values.size());
    for (int i = 1; i < count && first != kNone; ++i)
        if (registerOf(*values[i]) != first + i)
            first = kNone;
    if (first == kNone) {
        first = top;
        count = pushAll(values);
    }
    code.position = statement.position;
    code.emit(Opcode::Return, first, count);
}

} // namespace kalua::vm::compiler
