#include "compiler/RegisterStack.h"

namespace kalua::vm::compiler {

int RegisterStack::reserve(int count) {
    if (top_ + count > kMaxRegisters)
        syntax::fail(code_.position,
                     {"Out of registers when trying to allocate ", std::to_string(count),
                      " registers: exceeded limit ", std::to_string(kMaxRegisters)});
    top_ += count;
    code_.function.frameSize = static_cast<uint16_t>(std::max<int>(code_.function.frameSize, top_));
    return top_ - count;
}

int RegisterStack::startList(int target) {
    if (scratch(target) != kNone && target + 1 == top_)
        top_ = target;
    return top_;
}

void RegisterStack::move(int target, int source) {
    if (target != source)
        code_.emit(Opcode::Move, target, source);
}

} // namespace kalua::vm::compiler
