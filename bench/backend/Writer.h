// The few operations that the kernels need, so that each is written once for both code generators.
#pragma once

#include "kalua/Backend.h"

#include <functional>

namespace kalua::bench {

using ir::Binary;
using ir::Condition;

/// What an element of an array is. A byte is loaded as, and stored from, an integer.
enum class Element : uint8_t { Byte, Integer, Real };

/// Writes a function `int64_t (void* data, int64_t n)`. Values are 64-bit integers or doubles.
class Writer {
public:
    using Value = ir::Value;
    using Variable = ir::Variable;
    using Label = ir::Block;
    using Body = std::function<void()>;

    virtual ~Writer() = default;

    virtual Value parameter(uint32_t index) = 0;
    virtual Value integer(int64_t number) = 0;
    virtual Value real(double number) = 0;
    virtual Value binary(Binary operation, Value a, Value b) = 0;
    virtual Value toReal(Value a) = 0;
    virtual Value toInteger(Value a) = 0;
    virtual Variable variable(Value initial) = 0;
    virtual Value get(Variable variable) = 0;
    virtual void set(Variable variable, Value value) = 0;
    virtual Value load(Element element, Value array, Value index) = 0;
    virtual void store(Element element, Value array, Value index, Value value) = 0;
    virtual Value recurse(Value data, Value n) = 0;
    virtual void ret(Value result) = 0;

    virtual Label label() = 0;
    /// Code that has not jumped or returned runs on into the label.
    virtual void bind(Label label) = 0;
    virtual void jump(Label label) = 0;
    virtual void jumpUnless(Condition condition, Value a, Value b, Label label) = 0;

    Value add(Value a, Value b) { return binary(Binary::Add, a, b); }
    Value sub(Value a, Value b) { return binary(Binary::Sub, a, b); }
    Value mul(Value a, Value b) { return binary(Binary::Mul, a, b); }
    Value with(Binary operation, Value a, int64_t b) { return binary(operation, a, integer(b)); }
    void increase(Variable variable, Value amount) { set(variable, add(get(variable), amount)); }

    void when(Condition condition, Value a, Value b, const Body& body) {
        const Label after = label();
        jumpUnless(condition, a, b, after);
        body();
        bind(after);
    }

    /// Tests at the top, as a simple front end would.
    void loopWhile(Condition condition, Variable a, Value b, const Body& body) {
        const Label head = label();
        bind(head);
        when(condition, get(a), b, [&] {
            body();
            jump(head);
        });
    }

    void forRange(Value first, Value end, Value step, const std::function<void(Value)>& body) {
        const Variable counter = variable(first);
        loopWhile(Condition::Less, counter, end, [&] {
            body(get(counter));
            increase(counter, step);
        });
    }
    void forEach(Value count, const std::function<void(Value)>& body) {
        forRange(integer(0), count, integer(1), body);
    }
};

using KernelFunction = int64_t(void* data, int64_t n);
using KernelSource = void (*)(Writer&);

struct Compiled {
    KernelFunction* entry = nullptr;
    /// Values stored to spill slots.
    int spills = 0;
    std::shared_ptr<void> owner;
};

Compiled compileWithKalua(KernelSource source);
/// On x64 only; elsewhere the result is empty.
Compiled compileWithAsmjit(KernelSource source);

} // namespace kalua::bench
