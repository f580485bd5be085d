// Exceptions through generated code. tests/ir/system/linux holds the records to every instruction.
#include "Configurations.h"

#include <atomic>
#include <thread>

using namespace kalua::ir;
using namespace kalua::ir::test;

namespace {

struct Thrown {
    int64_t value;
};

int64_t throwIfOdd(int64_t value) {
    if (value % 2 != 0)
        throw Thrown{value};
    return value;
}

/// Gives the parameter of `throwIfOdd` once more, having held so many values of each class.
Value callHolding(Builder& b, Value word, int count) {
    std::vector<Value> words{word};
    std::vector<Value> floats{b.convert(Conversion::IntToFloat, Type::F64, word)};
    for (int index = 0; index < count; ++index) {
        words.push_back(b.mul(words.back(), b.add(words.back(), b.i64(index))));
        floats.push_back(b.add(floats.back(), b.f64(index)));
    }
    Value sum = b.call(Type::I64, b.pointer(throwIfOdd), {word});
    for (size_t index = 0; index < words.size(); ++index) {
        const Value converted =
            b.convert(Conversion::FloatToInt, Type::I64,
                      b.add(floats[index], b.convert(Conversion::IntToFloat, Type::F64, sum)));
        sum = b.add(b.binary(Binary::Xor, sum, words[index]), converted);
    }
    return sum;
}

Code compileHolding(int count, const Options& options = {}) {
    Builder b("holding", {Type::I64}, Type::I64);
    b.ret(callHolding(b, b.parameter(0), count));
    return b.finish().compile(options);
}

/// Calls `function` from a frame that keeps its own values in the registers that a callee must
/// save, and tells whether the exception arrived and those were still there.
bool throwsThrough(const Code& function) {
    Builder b("keeper", {Type::I64}, Type::I64);
    static thread_local const Code* callee = nullptr;
    int64_t (*const catcher)(int64_t) = [](int64_t word) -> int64_t {
        try {
            callee->entry<int64_t(int64_t)>()(word);
        } catch (const Thrown& thrown) {
            return thrown.value;
        }
        return -1;
    };
    std::vector<Value> words{b.parameter(0)};
    std::vector<Value> floats{b.convert(Conversion::IntToFloat, Type::F64, b.parameter(0))};
    constexpr int kHeld = 12;
    for (int index = 0; index < kHeld; ++index) {
        words.push_back(b.add(words.back(), b.parameter(0)));
        floats.push_back(b.add(floats.back(), floats.front()));
    }
    Value sum = b.call(Type::I64, b.pointer(catcher), {b.parameter(0)});
    Value total = b.convert(Conversion::IntToFloat, Type::F64, sum);
    for (size_t index = 0; index < words.size(); ++index) {
        sum = b.add(sum, words[index]);
        total = b.add(total, floats[index]);
    }
    b.ret(b.add(sum, b.convert(Conversion::FloatToInt, Type::I64, total)));
    callee = &function;
    constexpr int64_t kOdd = 7;
    return b.finish().compile({.optimize = false}).entry<int64_t(int64_t)>()(kOdd) ==
           2 * kOdd * (1 + (kHeld + 1) * (kHeld + 2) / 2);
}

} // namespace

TEST_CASE("an exception passes through a function, and the registers of its caller come back") {
    const Options options = eachConfiguration();
    // The last is too large to share its pages.
    CHECK(throwsThrough(compileHolding(GENERATE(0, 3, 30, 3000), options)));
}

TEST_CASE("an exception passes through internal calls, after tail calls that moved the stack") {
    const size_t narrow = GENERATE(1, 12, 31);
    const size_t wide = GENERATE(1, 20);
    Module module;
    const Symbol entry = module.declare("entry", {{Type::I64}, {Type::I64}});
    const Symbol first = module.declare("first", internal({narrow, Type::I64}, {Type::I64}));
    const Symbol second = module.declare("second", internal({wide, Type::I64}, {Type::I64}));
    define(
        module, entry,
        [&](Builder& b) {
            b.ret(b.add(b.callDirect(first, {narrow, b.parameter(0)})[0], b.parameter(0)));
        });
    define(
        module, first,
        [&](Builder& b) {
            b.tailCallDirect(second, {wide, b.parameter(0)});
        });
    define(module, second, [&](Builder& b) { b.ret(callHolding(b, b.parameter(wide - 1), 20)); });
    CHECK(throwsThrough(module.compile(eachConfiguration())[entry]));
}

TEST_CASE("exceptions pass through functions while others come and go on their pages") {
    const Code steady = compileHolding(3);
    std::atomic<bool> isDone = false;
    std::atomic<int> failures = 0;
    std::thread thrower([&] {
        do
            failures += throwsThrough(steady) ? 0 : 1;
        while (!isDone);
    });
    std::vector<Code> live;
    for (int round = 0; round < 600; ++round) {
        live.push_back(compileHolding(round % 9));
        if (round % 3 == 2)
            live.erase(live.begin() + round % live.size());
    }
    isDone = true;
    thrower.join();
    CHECK(failures == 0);
    CHECK(std::ranges::all_of(live, throwsThrough));
}
