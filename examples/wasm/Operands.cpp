#include "Operands.h"

namespace wasm {

Operand Operands::at(size_t depth, ValueType expected) const {
    const auto mismatch = [&](const char* found) {
        reader_.fail(Fault::Invalid,
                     std::string("expected ") + toString(expected) + ", but found " + found);
    };
    if (depth >= height() - floor.height) {
        if (!floor.isBottomless)
            mismatch("nothing");
        return {{}, ValueType::Any};
    }
    const Operand operand = items_[height() - 1 - depth];
    if (operand.type != expected && operand.type != ValueType::Any && expected != ValueType::Any)
        mismatch(toString(operand.type));
    return operand;
}

Operand Operands::popAny() {
    const Operand operand = at(0, ValueType::Any);
    if (height() > floor.height)
        items_.pop_back();
    return operand;
}

ir::Value Operands::valueOf(Operand operand, ValueType type) const {
    // Where the code cannot be reached, any value will do.
    return operand.type == ValueType::Any ? constantOf(ir_, type, 0) : operand.value;
}

ir::Value Operands::popUnusual(ValueType type) {
    const ir::Value value = valueOf(at(0, type), type);
    popAny();
    return value;
}

void Operands::peek(std::span<const ValueType> types, std::vector<ir::Value>& values) const {
    values.resize(types.size());
    for (size_t index = 0; index < types.size(); ++index)
        values[index] = valueOf(at(types.size() - 1 - index, types[index]), types[index]);
}

} // namespace wasm
