// The internal convention, pinned registers, and the check of a C prototype.
#include "Configurations.h"

#include <bit>

using namespace kalua::ir;
using namespace kalua::ir::test;
using Catch::Contains;

namespace {

std::vector<Type> mixedTypes(size_t count) {
    constexpr std::array kCycle = {Type::I64, Type::F64, Type::I32, Type::F32, Type::I64};
    std::vector<Type> types(count);
    for (size_t index = 0; index < count; ++index)
        types[index] = kCycle[index % kCycle.size()];
    return types;
}

Value fromWord(Builder& b, Type type, Value word) {
    if (type == Type::I64)
        return word;
    return b.convert(type == Type::I32 ? Conversion::Truncate : Conversion::IntToFloat, type, word);
}

Value toWord(Builder& b, Value value) {
    const Type type = b.typeOf(value);
    if (type == Type::I64)
        return value;
    return b.convert(type == Type::I32 ? Conversion::ZeroExtend : Conversion::FloatToInt, Type::I64,
                     value);
}

uintptr_t stackDepth() {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
}

int64_t twice(int64_t value) {
    return 2 * value;
}

Code returning(const std::vector<Type>& parameters, Type result) {
    Builder b("last", parameters, result);
    result == Type::Void ? b.ret()
                         : b.ret(b.parameter(static_cast<uint32_t>(parameters.size() - 1)));
    return b.finish().compile();
}

} // namespace

TEST_CASE("ten million tail calls take no stack, as their arguments grow and shrink") {
    Module module;
    const Symbol main = module.declare("main", {{Type::I64}, {Type::I64}});
    const std::array<size_t, 3> widths = {2, 31, 20};
    std::vector<Symbol> ring;
    ring.reserve(widths.size());
    for (const size_t width : widths)
        ring.push_back(module.declare("step", internal(mixedTypes(width), {Type::I64, Type::F64})));
    for (size_t index = 0; index < ring.size(); ++index) {
        define(
            module, ring[index],
            [&](Builder& b) {
                const Block again = b.newBlock();
                const Block done = b.newBlock();
                b.branch(b.compare(Condition::Equal, b.parameter(0), b.i64(0)), done, again);
                b.setBlock(done);
                b.retAll({b.call(Type::I64, b.pointer(stackDepth), {}), b.parameter(1)});
                b.setBlock(again);
                const Symbol next = ring[(index + 1) % ring.size()];
                const Value last = toWord(b, b.parameter(static_cast<uint32_t>(widths[index] - 1)));
                const Value step = index == 0 ? b.f64(1) : fromWord(b, Type::F64, last);
                std::vector<Value> arguments{b.sub(b.parameter(0), b.i64(1)),
                                             b.add(b.parameter(1), step)};
                const Signature signature = module.signature(next);
                while (arguments.size() < signature.parameters.size())
                    arguments.push_back(
                        fromWord(b, signature.parameters[arguments.size()], b.i64(1)));
                index == 1 ? b.tailCallIndirect(signature, b.addressOf(next), arguments)
                           : b.tailCallDirect(next, arguments);
            });
    }
    // Gives the count of calls, plus how much deeper they ended than none do.
    define(module, main, [&](Builder& b) {
        const std::vector<Value> none = b.callDirect(ring[0], {b.i64(0), b.f64(0)});
        const std::vector<Value> many = b.callDirect(ring[0], {b.parameter(0), b.f64(0)});
        b.ret(b.add(toWord(b, many[1]), b.sub(none[0], many[0])));
    });
    CHECK(module.compile(eachConfiguration())[main].entry<int64_t(int64_t)>()(10'000'002) ==
          10'000'002);
}

TEST_CASE("1000 parameters and results pass through a tail call") {
    const std::vector<Type> types = mixedTypes(1000);
    const auto size = static_cast<uint32_t>(types.size());
    Module module;
    const Symbol main = module.declare("main", {{Type::I64}, {Type::Void}});
    const Symbol spread = module.declare("spread", internal({Type::I64}, types));
    const Symbol rotate = module.declare("rotate", internal(types, types));
    const Symbol same = module.declare("same", internal(types, types));
    const auto rotated = [&](Builder& b) {
        std::vector<Value> values;
        for (uint32_t index = 0; index < size; ++index)
            values.push_back(b.parameter((index + 5) % size));
        return values;
    };
    define(
        module, same, [&](Builder& b) { b.retAll(rotated(b)); });
    define(module, rotate, [&](Builder& b) { b.tailCallDirect(same, rotated(b)); });
    define(module, spread, [&](Builder& b) {
        std::vector<Value> values;
        for (uint32_t index = 0; index < size; ++index)
            values.push_back(fromWord(b, types[index], b.add(b.parameter(0), b.i64(index))));
        b.tailCallDirect(rotate, values);
    });
    define(module, main, [&](Builder& b) {
        int32_t offset = 0;
        for (const Value result : b.callDirect(same, b.callDirect(spread, {b.i64(7)})))
            b.store({.base = b.parameter(0), .offset = 8 * offset++}, toWord(b, result));
        b.ret();
    });

    std::vector<int64_t> expected(size);
    for (uint32_t index = 0; index < size; ++index)
        expected[index] = 7 + (index + 15) % size;
    std::vector<int64_t> seen(size);
    module.compile(eachConfiguration())[main].entry<void(int64_t*)>()(seen.data());
    CHECK(seen == expected);
}

TEST_CASE("pinned registers pass through callees, and come back after a way in") {
    Module module(2);
    const Signature words{{Type::I64, Type::I64}, {Type::I64}};
    const Symbol outer = module.declare("outer", words);
    const Symbol inner = module.declare("inner", words);
    const Symbol read = module.declare("read", internal({}, {Type::I64}));
    define(module, read, [](Builder& b) {
        const Value doubled = b.call(Type::I64, b.pointer(twice), {b.pinned(0)});
        b.ret(b.add(b.mul(doubled, b.i64(5)), b.pinned(1)));
    });
    define(module, inner, [&](Builder& b) {
        b.pinParameters();
        b.ret(b.callDirect(read, {})[0]);
    });
    define(module, outer, [&](Builder& b) {
        b.pinParameters();
        const Value swapped = b.callDirect(inner, {b.pinned(1), b.pinned(0)})[0];
        b.ret(b.add(b.mul(swapped, b.i64(100)), b.callDirect(read, {})[0]));
    });
    const std::vector<uint64_t> arguments{1, 2};
    CHECK(module.compile(eachConfiguration())[outer].call(arguments) == 2112);
    CHECK(module.interpret(outer, arguments).at(0) == 2112);
}

TEST_CASE("a call that does not fit its callee is refused") {
    const Signature own = internal({Type::I64}, {Type::I32});
    Module module(1);
    const Symbol caller = module.declare("caller", own);
    const Symbol plain = module.declare("plain", {{Type::I64}, {Type::I32}});
    const Symbol wide = module.declare("wide", internal({Type::I64}, {Type::I32, Type::I32}));
    const auto refuses = [&](const char* fault, const std::function<void(Builder&)>& build) {
        CHECK_THROWS_WITH(define(module, caller, build), Contains(fault));
    };
    refuses(
        "not the callee's parameters",
        [&](Builder& b) { b.ret(b.callDirect(plain, {b.i32(0)})[0]); });
    refuses(
        "not the callee's parameters", [&](Builder& b) { b.ret(b.callDirect(wide, {})[0]); });
    refuses(
        "not the signature's parameters",
        [&](Builder& b) { b.callIndirect(own, b.parameter(0), {b.f64(0)}); });
    refuses(
        "another convention", [&](Builder& b) { b.tailCallDirect(plain, {b.i64(0)}); });
    refuses(
        "another convention", [](Builder& b) { b.ret(b.call(Type::I32, b.self(), {b.i64(0)})); });
    refuses(
        "not the callee's parameters",
        [](Builder& b) { b.tailCallIndirect(internal({}, {Type::I32}), b.self(), {}); });
    refuses(
        "not this function's", [&](Builder& b) { b.tailCallDirect(wide, {b.i64(0)}); });
    refuses("with this function's results", [&](Builder& b) {
        b.tailCallIndirect(module.signature(wide), b.parameter(0), {b.i64(0)});
    });
    refuses(
        "does not pin its parameters",
        [&](Builder& b) {
            b.pinParameters();
            b.tailCallDirect(caller, {b.i64(0)});
        });
    refuses(
        "no such pinned register", [](Builder& b) { b.pinned(1); });
    refuses("wrong number or types", [](Builder& b) { b.retAll({b.i32(0), b.i32(0)}); });
    CHECK_THROWS_WITH(define(module, wide,
                             [](Builder& b) {
                                 b.guard(b.i32(1), 1);
                                 b.unreachable();
                             }),
                      Contains("cannot give several results"));

    Builder tooMany("many", internal(mixedTypes(1001), {}));
    tooMany.ret();
    CHECK_THROWS_WITH(tooMany.finish(), Contains("at most 1000 parameters"));
}

TEST_CASE("entry accepts every spelling of the function's machine types") {
    enum class Small : uint8_t { Seven = 7 };
    enum class Large : int64_t { Least = INT64_MIN };
    struct Opaque;
    const Code narrow = returning({Type::I32}, Type::I32);
    CHECK(narrow.entry<bool(bool)>()(true));
    CHECK(narrow.entry<Small(unsigned)>()(7) == Small::Seven);
    CHECK(narrow.entry<char16_t(int) noexcept>()(65) == u'A');

    const Code wide = returning({Type::I64}, Type::I64);
    int number = 5;
    CHECK(wide.entry<Large(Large)>()(Large::Least) == Large::Least);
    CHECK(wide.entry<const int*(int&)>()(number) == &number);
    CHECK(&wide.entry<int&(void*) noexcept>()(&number) == &number);
    CHECK(wide.entry<Opaque*(size_t)>()(0) == nullptr);
    CHECK(wide.entry<uintptr_t(int64_t(*)(int64_t))>()(twice) ==
          reinterpret_cast<uintptr_t>(twice));
    CHECK(returning({Type::F64, Type::F32}, Type::F32).entry<float(double, float)>()(1, 2) == 2);

    // Only the caller knows how a class is passed.
    struct Handle {
        int64_t bits;
    };
    CHECK(wide.entry<int64_t(Handle)>()({9}) == 9);
}

TEST_CASE("entry refuses other machine types") {
    const Code code = returning({Type::I64, Type::F64}, Type::F64);
    CHECK_THROWS_WITH(code.entry<double(int, double)>(),
                      "the function is (i64, f64) -> f64, not (i32, f64) -> f64");
    CHECK_THROWS_AS(code.entry<double(double, int64_t)>(), Error);
    CHECK_THROWS_AS(code.entry<double(int64_t, float) noexcept>(), Error);
    CHECK_THROWS_AS(code.entry<double(int64_t, double&)>(), Error);
    CHECK_THROWS_AS(code.entry<double(int64_t, long double)>(), Error);
    CHECK_THROWS_AS(code.entry<double(int64_t)>(), Error);
    CHECK_THROWS_AS(code.entry<double(int64_t, double, int)>(), Error);
    CHECK_THROWS_AS(code.entry<void(int64_t, double)>(), Error);
    CHECK_THROWS_AS(returning({}, Type::Void).entry<int()>(), Error);

    Builder b("inside", internal({}, {}));
    b.ret();
    const Code inside = b.finish().compile();
    CHECK_THROWS_WITH(inside.entry<void()>(), Contains("only generated code"));
    CHECK_THROWS_WITH(inside.call({}), Contains("only generated code"));
}
