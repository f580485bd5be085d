#include "compiler/Calls.h"

#include "bytecode/Shortcuts.h"
#include "compiler/Coverage.h"
#include "compiler/Expressions.h"
#include "compiler/Places.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

[[noreturn]] void refuseCount(Position position) {
    fail(position, {"Exceeded value count limit; simplify the code to compile"});
}

} // namespace

void pushCall(FunctionState& state, const Call& call, int results) {
    Assembler& code = state.code;
    RegisterStack& registers = state.registers;
    const int base = registers.reserve(1);
    const bool isMethod = !call.method.empty();
    const Expressions arguments = call.arguments;
    const bool isOpen = !arguments.empty() && state.folder.isOpen(*arguments.back());
    const ExpectedBuiltin expected = state.folder.builtinOf(call);
    const bool isFast = hasFastForm(expected.builtin) && (results <= 1 || results == kMultiple);
    const bool isLoose = isFast && arguments.size() <= BuiltinCall::kLooseArguments && !isOpen;
    // A shortcut needs the load beside the call. Upstream too loads these after their arguments.
    const bool isLoadedLast = isLoose && hasShortcut(expected.builtin, arguments.size()) &&
                              (expected.isDirect || call.callee->tryAs<Local>() != nullptr);
    Pending object;
    // Nothing may come between an open list and its call, so then a cell is opened early.
    if (isMethod)
        object = isOpen ? Pending{compileAnywhere(state, *call.callee, base)}
                        : prepare(state, *call.callee, base);
    else if (!isLoadedLast)
        compileInto(state, *call.callee, base);
    registers.reserve(kFrameHeader - 1 + (isMethod ? 1 : 0));

    BuiltinCall fast{.builtin = static_cast<uint8_t>(expected.builtin)};
    int count = 0;
    if (isLoose) {
        for (const Expression* argument : arguments)
            fast.loose[count++] =
                static_cast<uint16_t>(compileAnywhere(state, *argument, registers.reserve(1)));
    } else {
        count = pushAll(state, arguments);
    }
    if (isLoadedLast)
        compileInto(state, *call.callee, base);

    code.position = call.position;
    if (isMethod) {
        if (count + 1 == kMultiple)
            refuseCount(call.position);
        count += count == kMultiple ? 0 : 1;
        code.emit(Opcode::GetMethod, base, use(state, object), 0, code.fieldSite(call.method));
    } else if (isFast) {
        fast.count = static_cast<uint8_t>(count);
        code.emit(fast.encode(base));
    }
    code.emit(Opcode::Call, base, count, results);
    registers.freeFrom(base);
    registers.reserve(results == kMultiple ? 0 : results);
}

void pushSeveral(FunctionState& state, const Expression& expression, int results) {
    Assembler& code = state.code;
    countExpression(state, expression);
    const uint32_t start = code.size();
    const int first = state.registers.top();
    code.position = expression.position;
    if (const auto* call = expression.tryAs<Call>())
        pushCall(state, *call, results);
    else if (results != 0)
        code.emit(Opcode::Vararg, state.registers.reserve(results == kMultiple ? 1 : results),
                  results);
    code.hintResult(start, first, state.context.hints.of(expression));
}

int pushAll(FunctionState& state, Expressions values) {
    if (values.size() >= kMultiple)
        refuseCount(values[0]->position);
    for (const Expression* value : values) {
        if (value == values.back() && state.folder.isOpen(*value)) {
            pushSeveral(state, *value, kMultiple);
            return kMultiple;
        }
        compileInto(state, *value, state.registers.reserve(1));
    }
    return static_cast<int>(values.size());
}

void pushExactly(FunctionState& state, Expressions values, int count) {
    RegisterStack& registers = state.registers;
    const int end = registers.top() + count;
    for (const Expression* const& value : values) {
        const int wanted = end - registers.top();
        if (wanted == 0 && !isSurplusReported(state, *value))
            continue;
        if (!canGiveSeveral(*value) || (wanted != 0 && &value != &values.back()))
            compileInto(state, *value, registers.reserve(1));
        else if (wanted < kMultiple)
            pushSeveral(state, *value, wanted);
        else
            fail(value->position, {"Exceeded result count limit; simplify the code to compile"});
        registers.freeFrom(std::min(registers.top(), end));
    }
    while (registers.top() < end)
        state.code.emit(Opcode::LoadNil, registers.reserve(1));
}

} // namespace kalua::vm::compiler
