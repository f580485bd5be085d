// Calls and lists of values. Each `push` puts its values at the top, and reserves them.
#include "compiler/FunctionCompiler.h"

namespace kalua::vm::compiler {

using namespace syntax;

void FunctionCompiler::pushCall(const Call& call, int results) {
    const int base = reserve(1);
    const bool isMethod = !call.method.empty();
    const Expressions arguments = call.arguments;
    const bool isOpen = !arguments.empty() && folder.isOpen(*arguments.back());
    Pending object;
    // Nothing may come between an open list and its call, so then a cell is opened early.
    if (isMethod)
        object =
            isOpen ? Pending{compileAnywhere(*call.callee, base)} : prepare(*call.callee, base);
    else
        compileInto(*call.callee, base);
    reserve(kFrameHeader - 1 + (isMethod ? 1 : 0));

    const Builtin builtin = folder.builtinOf(call).builtin;
    const bool isFast = hasFastForm(builtin) && (results <= 1 || results == kMultiple);
    BuiltinCall fast{.builtin = static_cast<uint8_t>(builtin)};
    int count = 0;
    if (isFast && arguments.size() <= BuiltinCall::kLooseArguments && !isOpen) {
        for (const Expression* argument : arguments)
            fast.loose[count++] = static_cast<uint8_t>(compileAnywhere(*argument, reserve(1)));
    } else {
        count = pushAll(arguments);
    }

    code.position = call.position;
    if (isMethod) {
        count += count == kMultiple ? 0 : 1;
        code.emit(Opcode::GetMethod, base, use(object), 0, code.fieldSite(call.method));
    } else if (isFast) {
        fast.count = static_cast<uint8_t>(count);
        code.emit(fast.encode(static_cast<uint8_t>(base)));
    }
    code.emit(Opcode::Call, base, count, results);
    top = base;
    reserve(results == kMultiple ? 0 : results);
}

/// A call or `...`, for a number of values or kMultiple.
void FunctionCompiler::pushSeveral(const Expression& expression, int results) {
    const uint32_t start = code.size();
    const int first = top;
    code.position = expression.position;
    if (const auto* call = expression.tryAs<Call>())
        pushCall(*call, results);
    else if (results != 0)
        code.emit(Opcode::Vararg, reserve(results == kMultiple ? 1 : results), results);
    code.hintResult(start, first, context.hints.of(expression));
}

/// Gives the number of values, or kMultiple.
int FunctionCompiler::pushAll(Expressions values) {
    if (values.size() >= kMultiple)
        fail(values[0]->position, {"Exceeded value count limit; simplify the code to compile"});
    for (const Expression* value : values) {
        if (value == values.back() && folder.isOpen(*value)) {
            pushSeveral(*value, kMultiple);
            return kMultiple;
        }
        compileInto(*value, reserve(1));
    }
    return static_cast<int>(values.size());
}

/// Makes up a shortfall with nil. Extra values are evaluated and dropped.
void FunctionCompiler::pushExactly(Expressions values, int count) {
    if (count >= kMultiple)
        fail(code.position, {"Exceeded result count limit; simplify the code to compile"});
    const int end = top + count;
    for (const Expression* const& value : values) {
        const int wanted = end - top;
        if (canGiveSeveral(*value) && (wanted == 0 || &value == &values.back()))
            pushSeveral(*value, wanted);
        else
            compileInto(*value, reserve(1));
        top = std::min(top, end);
    }
    while (top < end)
        code.emit(Opcode::LoadNil, reserve(1));
}

} // namespace kalua::vm::compiler
