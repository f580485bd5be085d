// Small programs through the public builder, beside the same C at -O2 -fno-tree-vectorize and
// beside asmjit's Compiler. Contestants take turns, and each one's best time counts, so that a busy
// machine affects all alike.
#include "KernelsInC.h"
#include "Timing.h"
#include "Writer.h"

#include <benchmark/benchmark.h>

#include <array>

namespace kalua::bench {
namespace {

using Value = Writer::Value;
using Variable = Writer::Variable;
using Label = Writer::Label;

void matrixMultiply(Writer& w) {
    const Value a = w.parameter(0);
    const Value n = w.parameter(1);
    const Value bytes = w.with(Binary::Mul, w.mul(n, n), sizeof(double));
    const Value b = w.add(a, bytes);
    const Value c = w.add(b, bytes);
    w.forEach(
        w.with(Binary::Mul, w.mul(n, n), 2),
        [&](Value i) { w.store(Element::Real, a, i, w.toReal(w.with(Binary::And, i, 15))); });
    w.forEach(n, [&](Value i) {
        w.forEach(n, [&](Value j) {
            const Variable sum = w.variable(w.real(0));
            w.forEach(n, [&](Value k) {
                const Value left = w.load(Element::Real, a, w.add(w.mul(i, n), k));
                w.increase(sum, w.mul(left, w.load(Element::Real, b, w.add(w.mul(k, n), j))));
            });
            w.store(Element::Real, c, w.add(w.mul(i, n), j), w.get(sum));
        });
    });
    w.ret(w.toInteger(w.load(Element::Real, c, w.with(Binary::Add, n, 2))));
}

void sieve(Writer& w) {
    const Value isComposite = w.parameter(0);
    const Value n = w.parameter(1);
    const Variable count = w.variable(w.integer(0));
    w.forRange(w.integer(2), n, w.integer(1), [&](Value i) {
        w.when(Condition::Equal, w.load(Element::Byte, isComposite, i), w.integer(0), [&] {
            w.increase(count, w.integer(1));
            w.forRange(w.mul(i, i), n, i, [&](Value multiple) {
                w.store(Element::Byte, isComposite, multiple, w.integer(1));
            });
        });
    });
    w.ret(w.get(count));
}

void fnvHash(Writer& w) {
    const Variable hash = w.variable(w.integer(1));
    w.forEach(w.parameter(1), [&](Value i) {
        const Value byte = w.load(Element::Byte, w.parameter(0), i);
        w.set(hash, w.with(Binary::Mul, w.binary(Binary::Xor, w.get(hash), byte), c::kFnvPrime));
    });
    w.ret(w.get(hash));
}

/// Sixteen live words and a counter are more than x64 has registers for.
void mixRounds(Writer& w) {
    std::array<Variable, 16> state;
    for (int i = 0; i < 16; ++i)
        state[i] = w.variable(w.load(Element::Integer, w.parameter(0), w.integer(i)));
    const auto step = [&](int sum, int addend, int mixed, int count) {
        w.increase(state[sum], w.get(state[addend]));
        const Value blend = w.binary(Binary::Xor, w.get(state[mixed]), w.get(state[sum]));
        w.set(state[mixed], w.with(Binary::RotateLeft, blend, count));
    };
    w.forEach(w.parameter(1), [&](Value /*round*/) {
        c::doubleRound([&](int a, int b, int c, int d) {
            step(a, b, d, 32);
            step(c, d, b, 40);
            step(a, b, d, 48);
            step(c, d, b, 1);
        });
    });
    for (int i = 0; i < 16; ++i)
        w.store(Element::Integer, w.parameter(0), w.integer(i), w.get(state[i]));
    w.ret(w.get(state[0]));
}

void mandelbrot(Writer& w) {
    const Value n = w.parameter(1);
    const Value scale = w.binary(Binary::Div, w.real(2.5), w.toReal(n));
    const Variable total = w.variable(w.integer(0));
    w.forEach(n, [&](Value row) {
        w.forEach(n, [&](Value column) {
            const Value startX = w.sub(w.mul(w.toReal(column), scale), w.real(2));
            const Value startY = w.sub(w.mul(w.toReal(row), scale), w.real(1.25));
            const Variable x = w.variable(w.real(0));
            const Variable y = w.variable(w.real(0));
            const Variable steps = w.variable(w.integer(0));
            const Label escaped = w.label();
            w.loopWhile(Condition::Less, steps, w.integer(c::kMandelbrotLimit), [&] {
                const Value xx = w.mul(w.get(x), w.get(x));
                const Value yy = w.mul(w.get(y), w.get(y));
                w.jumpUnless(Condition::Less, w.add(xx, yy), w.real(4), escaped);
                const Value nextX = w.add(w.sub(xx, yy), startX);
                w.set(y, w.add(w.mul(w.add(w.get(x), w.get(x)), w.get(y)), startY));
                w.set(x, nextX);
                w.increase(steps, w.integer(1));
            });
            w.bind(escaped);
            w.increase(total, w.get(steps));
        });
    });
    w.ret(w.get(total));
}

void insertionSort(Writer& w) {
    const Value items = w.parameter(0);
    w.forEach(w.parameter(1), [&](Value i) {
        const Value item = w.with(Binary::And, w.with(Binary::Mul, i, 40503), 0xffff);
        const Variable gap = w.variable(i);
        const Label found = w.label();
        w.loopWhile(Condition::Greater, gap, w.integer(0), [&] {
            const Value before =
                w.load(Element::Integer, items, w.with(Binary::Sub, w.get(gap), 1));
            w.jumpUnless(Condition::Greater, before, item, found);
            w.store(Element::Integer, items, w.get(gap), before);
            w.increase(gap, w.integer(-1));
        });
        w.bind(found);
        w.store(Element::Integer, items, w.get(gap), item);
    });
    w.ret(w.load(Element::Integer, items, w.with(Binary::ShiftRight, w.parameter(1), 1)));
}

void queens(Writer& w) {
    const Value columns = w.parameter(0);
    const Value row = w.parameter(1);
    w.when(Condition::Equal, row, w.integer(c::kQueens), [&] { w.ret(w.integer(1)); });
    const Variable count = w.variable(w.integer(0));
    w.forEach(w.integer(c::kQueens), [&](Value column) {
        const Label attacked = w.label();
        w.forEach(row, [&](Value other) {
            const Value across = w.sub(w.load(Element::Integer, columns, other), column);
            w.jumpUnless(Condition::NotEqual, across, w.integer(0), attacked);
            w.jumpUnless(Condition::NotEqual, across, w.sub(row, other), attacked);
            w.jumpUnless(Condition::NotEqual, across, w.sub(other, row), attacked);
        });
        w.store(Element::Integer, columns, row, column);
        w.increase(count, w.recurse(columns, w.with(Binary::Add, row, 1)));
        w.bind(attacked);
    });
    w.ret(w.get(count));
}

void fibonacci(Writer& w) {
    const Value n = w.parameter(1);
    w.when(Condition::Less, n, w.integer(2), [&] { w.ret(n); });
    const Value previous = w.recurse(w.parameter(0), w.with(Binary::Sub, n, 1));
    w.ret(w.add(previous, w.recurse(w.parameter(0), w.with(Binary::Sub, n, 2))));
}

void runKernel(benchmark::State& state, KernelSource source, KernelFunction* inC, int64_t n) {
    const Compiled kalua = compileWithKalua(source);
    const Compiled asmjit = compileWithAsmjit(source);
    std::vector<uint64_t> data(1 << 16);
    const auto run = [&](KernelFunction* kernel, BestTime& best) {
        std::ranges::fill(data, 0);
        data[0] = 0x5eed0000;
        return best.measure([&] { return kernel(data.data(), n); });
    };

    BestTime c;
    BestTime kaluaRun;
    BestTime kaluaCompile;
    BestTime asmjitRun;
    BestTime asmjitCompile;
    for ([[maybe_unused]] const auto iteration : state) {
        const int64_t expected = run(inC, c);
        if (run(kalua.entry, kaluaRun) != expected ||
            (asmjit.entry != nullptr && run(asmjit.entry, asmjitRun) != expected)) {
            state.SkipWithError("the results differ");
            return;
        }
    }
    for (int repeat = 0; repeat < 200; ++repeat) {
        kaluaCompile.measure([&] { return compileWithKalua(source); });
        asmjitCompile.measure([&] { return compileWithAsmjit(source); });
    }
    state.counters["speed_vs_c"] = c.seconds / kaluaRun.seconds;
    state.counters["compile_us"] = kaluaCompile.seconds * 1e6;
    state.counters["spills"] = kalua.spills;
    if (asmjit.entry != nullptr) {
        state.counters["asmjit_speed_vs_c"] = c.seconds / asmjitRun.seconds;
        state.counters["asmjit_compile_us"] = asmjitCompile.seconds * 1e6;
        state.counters["asmjit_spills"] = asmjit.spills;
    }
}

BENCHMARK_CAPTURE(runKernel, matrixMultiply, matrixMultiply, c::matrixMultiply, 100);
BENCHMARK_CAPTURE(runKernel, sieve, sieve, c::sieve, 400'000);
BENCHMARK_CAPTURE(runKernel, fnvHash, fnvHash, c::fnvHash, 400'000);
BENCHMARK_CAPTURE(runKernel, mixRounds, mixRounds, c::mixRounds, 50'000);
BENCHMARK_CAPTURE(runKernel, mandelbrot, mandelbrot, c::mandelbrot, 100);
BENCHMARK_CAPTURE(runKernel, insertionSort, insertionSort, c::insertionSort, 2000);
BENCHMARK_CAPTURE(runKernel, queens, queens, c::queens, 0);
BENCHMARK_CAPTURE(runKernel, fibonacci, fibonacci, c::fibonacci, 27);

} // namespace
} // namespace kalua::bench
