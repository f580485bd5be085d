#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

bool onlyLoads(Opcode op) {
    return op == Opcode::Move || op == Opcode::LoadK || op == Opcode::LoadNil ||
           op == Opcode::LoadBool;
}

/// A closure would capture itself in place of the old value of its new target.
bool canWriteElsewhere(Opcode op) {
    return infoOf(op).a == OperandRole::Write && infoOf(op).d != Wide::Function;
}

} // namespace

void dropDeadLoads(Body& body) {
    std::vector<Instruction>& code = body.code;
    const RegisterSets inScope = bytecode::findLocalsInScope(body);
    const RegisterSets live = bytecode::findLive(body, body.effects(), inScope);
    const Arrivals arrivals(code);
    for (int at = 0; at < std::ssize(code); ++at) {
        Instruction& now = code[at];
        if (onlyLoads(now.op) && !live[at + 1].has(now.a)) {
            now = kNothing;
        } else if (now.op == Opcode::Move && at > 0 && !arrivals.isJumpedTo(at) &&
                   canWriteElsewhere(code[at - 1].op) && code[at - 1].a == now.b &&
                   !live[at + 1].has(now.b) && !inScope[at].has(now.b)) {
            code[at - 1].a = now.a;
            now = kNothing;
        }
    }
}

} // namespace kalua::vm::upstream
