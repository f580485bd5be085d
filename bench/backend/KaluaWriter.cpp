#include "Writer.h"

namespace kalua::bench {
namespace {

using ir::Conversion;
using ir::Type;

class KaluaWriter final : public Writer {
public:
    ir::Builder builder{"kernel", {Type::I64, Type::I64}, Type::I64};

    Value parameter(uint32_t index) override { return builder.parameter(index); }
    Value integer(int64_t number) override { return builder.i64(number); }
    Value real(double number) override { return builder.f64(number); }
    Value binary(Binary operation, Value a, Value b) override {
        return builder.binary(operation, a, b);
    }
    Value toReal(Value a) override { return builder.convert(Conversion::IntToFloat, Type::F64, a); }
    Value toInteger(Value a) override {
        return builder.convert(Conversion::FloatToInt, Type::I64, a);
    }
    Variable variable(Value initial) override { return builder.variable(initial); }
    Value get(Variable variable) override { return builder.get(variable); }
    void set(Variable variable, Value value) override { builder.set(variable, value); }

    Value load(Element element, Value array, Value index) override {
        const ir::Memory memory = at(element, array, index);
        if (element == Element::Byte) {
            return builder.convert(Conversion::ZeroExtend, Type::I64,
                                   builder.load(Type::I32, memory));
        }
        return builder.load(element == Element::Real ? Type::F64 : Type::I64, memory);
    }
    void store(Element element, Value array, Value index, Value value) override {
        builder.store(at(element, array, index),
                      element == Element::Byte
                          ? builder.convert(Conversion::Truncate, Type::I32, value)
                          : value);
    }
    Value recurse(Value data, Value n) override {
        return builder.call(Type::I64, builder.self(), {data, n});
    }
    void ret(Value result) override { builder.ret(result); }

    Label label() override { return builder.newBlock(); }
    void bind(Label label) override {
        if (!builder.isTerminated())
            builder.jump(label);
        builder.setBlock(label);
    }
    void jump(Label label) override { builder.jump(label); }
    void jumpUnless(Condition condition, Value a, Value b, Label label) override {
        const Label next = builder.newBlock();
        builder.branch(builder.compare(condition, a, b), next, label);
        builder.setBlock(next);
    }

private:
    static ir::Memory at(Element element, Value array, Value index) {
        if (element == Element::Byte)
            return {.base = array, .index = index, .access = ir::Access::U8};
        return {.base = array, .index = index, .stride = 8};
    }
};

} // namespace

Compiled compileWithKalua(KernelSource source) {
    KaluaWriter writer;
    source(writer);
    const auto code = std::make_shared<ir::Code>(writer.builder.finish().compile());
    return {code->entry<KernelFunction>(), code->stats().spillsToSlot, code};
}

} // namespace kalua::bench
