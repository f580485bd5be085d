#include "compiler/Statements.h"

#include "compiler/Assignments.h"
#include "compiler/Calls.h"
#include "compiler/Conditions.h"
#include "compiler/CountedExpressions.h"
#include "compiler/Coverage.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

void compileBlock(FunctionState& state, Block block) {
    const Scope scope = state.scopes.open();
    for (const Statement* statement : reportedPartOf(state, block))
        compileStatement(state, *statement);
    state.scopes.close(scope);
}

/// Where an arm of nothing but `break` or `continue` goes, so that its condition can go there
/// itself.
std::optional<Label> exitOf(FunctionState& state, const If& statement, size_t index) {
    const Block block = statement.arms[index].body;
    const CompileOptions& options = state.context.options;
    if (block.empty() ||
        (block[0]->kind != StatementKind::Break && block[0]->kind != StatementKind::Continue) ||
        (options.coverageLevel > 0 ? countsExitOf(state, statement, index)
                                   : options.debugLevel > 1))
        return std::nullopt;
    const LoopLabels& loop = state.loops.innermost();
    return block[0]->kind == StatementKind::Break ? loop.end : loop.next;
}

void compileIf(FunctionState& state, const If& statement) {
    Assembler& code = state.code;
    const Label end = code.newLabel();
    std::optional<bool> truth;
    for (size_t index = 0; index < statement.arms.size() && truth != true; ++index) {
        const If::Arm& arm = statement.arms[index];
        truth = countArm(state, statement, index);
        if (const std::optional<Label> exit = exitOf(state, statement, index)) {
            jumpIf(state, *arm.condition, true, *exit);
            continue;
        }
        const Label next = code.newLabel();
        jumpIf(state, *arm.condition, false, next);
        if (truth != false)
            compileBlock(state, arm.body);
        if (index + 1 < statement.arms.size() || !statement.otherwise.empty())
            code.emitJump(Opcode::Jump, end);
        code.bind(next);
    }
    if (truth != true)
        compileBlock(state, statement.otherwise);
    code.bind(end);
}

void compileWhile(FunctionState& state, const While& loop) {
    const LoopLabels labels = state.loops.add(state.scopes.open().openLocals);
    state.loops.begin();
    chooseCountersOfCondition(state, *loop.condition);
    jumpIf(state, *loop.condition, false, labels.end);
    if (isBodyReported(state, loop))
        compileBlock(state, loop.body);
    state.code.bind(labels.next);
    state.code.position = loop.position;
    state.code.emitJump(Opcode::Loop, labels.head);
    state.loops.end();
}

void compileRepeat(FunctionState& state, const Repeat& loop) {
    Scopes& scopes = state.scopes;
    const Scope scope = scopes.open();
    const LoopLabels labels = state.loops.add(scope.openLocals);
    state.loops.begin();
    // Variables that a `continue` jumps over have no value at the condition, so they end before it.
    std::optional<Scope> skipped;
    for (const Statement* statement : loop.body) {
        if (const auto* declaration = statement->tryAs<Declaration>();
            !skipped && declaration && declaration->variables[0]->skippedAtLine != 0)
            skipped = scopes.open();
        state.loops.keepLocalsAtNext(skipped.value_or(scopes.open()).openLocals);
        compileStatement(state, *statement);
    }
    if (skipped)
        scopes.close(*skipped);

    state.code.bind(labels.next);
    chooseCountersOfCondition(state, *loop.condition);
    jumpIf(state, *loop.condition, true, labels.end);
    scopes.close(scope);
    state.code.emitJump(Opcode::Loop, labels.head);
    state.loops.end();
}

void compileNumericFor(FunctionState& state, const NumericFor& loop) {
    Assembler& code = state.code;
    RegisterStack& registers = state.registers;
    Scopes& scopes = state.scopes;
    const Scope scope = scopes.open();
    const int index = registers.top();
    pushExactly(state, loop.range, 3);
    registers.keepBelow(registers.top());
    state.context.hints.noteLoop(loop);

    const LoopLabels labels = state.loops.add(scope.openLocals);
    code.position = loop.position;
    code.emitJump(Opcode::ForPrepare, labels.end, index);
    state.loops.begin();
    const Scope iteration = scopes.open();
    const int variable = loop.variable->isAssigned ? registers.reserve(1) : index;
    registers.move(variable, index);
    scopes.declare(*loop.variable, variable);
    compileBlock(state, loop.body);
    scopes.close(iteration);

    code.bind(labels.next);
    code.position = loop.position;
    code.emitJump(Opcode::ForLoop, labels.head, index);
    state.loops.end();
    scopes.close(scope);
}

void compileGenericFor(FunctionState& state, const GenericFor& loop) {
    Assembler& code = state.code;
    RegisterStack& registers = state.registers;
    Scopes& scopes = state.scopes;
    constexpr int kIteratorCallSize = kFrameHeader + 2;
    const Scope scope = scopes.open();
    pushExactly(state, loop.values, 3);
    registers.keepBelow(registers.top());
    state.context.hints.noteLoop(loop);

    code.position = loop.position;
    const int first = registers.reserve(kIteratorCallSize);
    registers.freeFrom(first);
    const LoopLabels labels = state.loops.add(scope.openLocals);
    code.emitJump(Opcode::IterPrepare, labels.next, first);
    state.loops.begin();
    const Scope iteration = scopes.open();
    for (const Variable* variable : loop.variables)
        scopes.declare(*variable, registers.reserve(1));
    compileBlock(state, loop.body);
    scopes.close(iteration);

    code.bind(labels.next);
    code.position = loop.position;
    code.emitJump(Opcode::IterNext, labels.head, first, 0, static_cast<int>(loop.variables.size()));
    code.emitJump(Opcode::IterCheck, labels.head, first);
    state.loops.end();
    scopes.close(scope);
}

void compileReturn(FunctionState& state, const Return& statement) {
    const Expressions values = statement.values;
    int first = values.empty() ? 0 : state.scopes.registerOf(*values[0]);
    int count = static_cast<int>(values.size());
    for (int i = 1; i < count && first != kNone; ++i)
        if (state.scopes.registerOf(*values[i]) != first + i)
            first = kNone;
    if (first == kNone) {
        first = state.registers.top();
        count = pushAll(state, values);
    }
    state.code.position = statement.position;
    state.code.emit(Opcode::Return, first, count);
}

} // namespace

void compileStatement(FunctionState& state, const Statement& statement) {
    Assembler& code = state.code;
    code.position = statement.position;
    countStatement(state, statement);

    switch (statement.kind) {
    case StatementKind::Declaration: compileDeclaration(state, statement.as<Declaration>()); break;
    case StatementKind::Assignment:
        if (const auto& assignment = statement.as<Assignment>();
            assignment.targets.size() == 1 && assignment.values.size() == 1)
            compileAssignment(state, *assignment.targets[0], *assignment.values[0]);
        else
            compileMultipleAssignment(state, assignment);
        break;
    case StatementKind::Update: compileUpdate(state, *statement.as<Update>().operation); break;
    case StatementKind::Call: pushCall(state, *statement.as<CallStatement>().call, 0); break;
    case StatementKind::Do: compileBlock(state, statement.as<Do>().body); break;
    case StatementKind::If: compileIf(state, statement.as<If>()); break;
    case StatementKind::While: compileWhile(state, statement.as<While>()); break;
    case StatementKind::Repeat: compileRepeat(state, statement.as<Repeat>()); break;
    case StatementKind::NumericFor: compileNumericFor(state, statement.as<NumericFor>()); break;
    case StatementKind::GenericFor: compileGenericFor(state, statement.as<GenericFor>()); break;
    case StatementKind::Return: compileReturn(state, statement.as<Return>()); break;
    case StatementKind::Break: code.emitJump(Opcode::Jump, state.loops.innermost().end); break;
    case StatementKind::Continue: code.emitJump(Opcode::Jump, state.loops.innermost().next); break;
    }
    state.registers.freeTemporaries();
}

} // namespace kalua::vm::compiler
