// The public interface, as a client with a language of its own would use it.
#include "kalua/Backend.h"

#include <catch2/catch.hpp>

#include <array>
#include <bit>

using namespace kalua::ir;
using Catch::Contains;

namespace {

/// The sum of the squares below n.
Function sumOfSquares() {
    Builder b("squares", {Type::I64}, Type::I64);
    const Variable sum = b.variable(Type::I64, "sum");
    const Variable i = b.variable(b.i64(0), "i");
    const Block head = b.newBlock();
    const Block body = b.newBlock();
    const Block done = b.newBlock();
    b.jump(head);
    // Blocks may be filled in any order, and in several goes.
    b.setBlock(done);
    b.ret(b.get(sum));
    b.setBlock(body);
    b.set(sum, b.add(b.get(sum), b.mul(b.get(i), b.get(i))));
    b.set(i, b.add(b.get(i), b.i64(1)));
    b.setBlock(head);
    const Value isBelow = b.compare(Condition::Less, b.get(i), b.parameter(0));
    b.branch(isBelow, body, done);
    b.setBlock(body);
    b.set(i, b.get(i));
    b.jump(head);
    return b.finish();
}

uint64_t runEverywhere(const Function& function, const std::vector<uint64_t>& arguments,
                       Options options = {}) {
    const uint64_t expected = function.interpret(arguments, options);
    options.verify = true;
    for (const bool optimize : {false, true}) {
        options.optimize = optimize;
        CHECK(function.compile(options).call(arguments) == expected);
    }
    return expected;
}

double weigh(int64_t a, double b, int64_t c, double d, int64_t e, double f, int64_t g, double h,
             int64_t i, double j, int64_t k, double l, int64_t m, double n, int64_t o, double p,
             int64_t q, double r, int64_t s, double t) {
    double total = 0;
    for (const double term : {double(a), b, double(c), d, double(e), f, double(g), h, double(i), j,
                              double(k), l, double(m), n, double(o), p, double(q), r, double(s), t})
        total = total * 2 + term;
    return total;
}

} // namespace

TEST_CASE("variables become SSA") {
    const Function function = sumOfSquares();
    CHECK(runEverywhere(function, {10}) == 285);
    CHECK(runEverywhere(function, {0}) == 0);
    CHECK(runEverywhere(Function::parse(function.optimized().print()), {4}) == 14);
    CHECK_THAT(function.print(), Contains("name=\"sum\""));
}

TEST_CASE("code outlives its function, and has statistics") {
    const Code code = sumOfSquares().compile({.recordPasses = true, .listAssembly = true});
    CHECK(code.entry<int64_t(int64_t)>()(4) == 14);
    const kalua::FunctionStats& row = code.stats().functions.at(0);
    CHECK(row.name == "squares");
    CHECK(row.asmSize == code.instructions().size());
    CHECK(row.blocksPreOpt == 4);
    CHECK(row.spillsToSlot == 0);
    CHECK(row.passes.at(0).name == "cfg-simplification");
    CHECK(code.counters().at("loops.total") == 1);
    CHECK_THAT(code.assemblyListing(), Contains("ret"));
}

TEST_CASE("a pass can be switched off by name, and listed") {
    const Options options{.disabledPasses = {"folding"}, .listPasses = true};
    const std::string listing = sumOfSquares().compile(options).passListing();
    CHECK_THAT(listing, Contains("; after dead-code") && !Contains("; after folding"));
    CHECK_THROWS_WITH(sumOfSquares().compile({.disabledPasses = {"magic"}}),
                      Contains("unknown pass 'magic'") && Contains("load-elimination"));
}

TEST_CASE("C calls go both ways with more arguments than registers") {
    std::vector<Type> types;
    for (int pair = 0; pair < 10; ++pair)
        types.insert(types.end(), {Type::I64, Type::F64});
    Builder b("rotate", types, Type::F64);
    std::vector<Value> arguments;
    for (uint32_t index = 0; index < types.size(); ++index)
        arguments.push_back(b.parameter((index + 2) % 20));
    b.ret(b.call(Type::F64, b.pointer(weigh), arguments));
    const Code code = b.finish().compile();
    CHECK(code.entry<decltype(weigh)>()(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
                                        18, 19, 20) ==
          weigh(3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 1, 2));
}

TEST_CASE("a failed guard hands its values to the exit handler") {
    Builder b("increment", {Type::I32}, Type::I32);
    b.guard(b.parameter(0), 7, {b.f64(1.5)});
    b.ret(b.checked(Binary::Add, b.parameter(0), b.i32(1), 8, {b.parameter(0)}));
    const Function function = b.finish();

    std::vector<uint64_t> seen;
    const ExitHandler handler = [](void* data, uint32_t id, const uint64_t* values,
                                   uint32_t count) {
        static_cast<std::vector<uint64_t>*>(data)->assign(values, values + count);
        return uint64_t{100} + id;
    };
    const Options options{.exitHandler = handler, .exitData = &seen};
    CHECK(runEverywhere(function, {1}, options) == 2);
    CHECK(runEverywhere(function, {0}, options) == 107);
    CHECK(seen == std::vector{std::bit_cast<uint64_t>(1.5)});
    CHECK(runEverywhere(function, {INT32_MAX}, options) == 108);
    CHECK(seen == std::vector<uint64_t>{INT32_MAX});
    CHECK_THROWS_WITH(function.compile(), Contains("exit handler"));
}

TEST_CASE("vectors go through memory and the frame") {
    Builder b("scale", {Type::I64}, Type::F32);
    const Value space = b.stackSpace(16);
    const Value loaded = b.load(Type::V128, {.base = b.parameter(0)});
    const Value scaled =
        b.binary(Binary::Mul, Lanes::F32x4, loaded, b.splat(Lanes::F32x4, b.f32(4)));
    b.store({.base = space}, b.shuffle(b.unary(Unary::Sqrt, Lanes::F32x4, scaled), 3, 2, 1, 0));
    b.ret(b.load(Type::F32, {.base = space, .index = b.i32(1), .stride = 4}));
    const std::array<float, 4> input = {1, 4, 9, 16};
    CHECK(runEverywhere(b.finish(), {reinterpret_cast<uintptr_t>(input.data())}) ==
          std::bit_cast<uint32_t>(6.0F));
}

TEST_CASE("mistakes in building name the instruction") {
    Builder b("wrong", {Type::I32}, Type::I32);
    const Value x = b.parameter(0);
    CHECK_THROWS_WITH(b.add(x, {}), "b0: `add`: a value is not one of this builder's");
    CHECK_THROWS_WITH(b.binary(Binary::Rem, Lanes::I32x4, x, x), "b0: `rem`: has no vector form");
    CHECK_THROWS_WITH(b.set(b.variable(Type::F64), x), Contains("the variable's type"));
    CHECK_THROWS_WITH(b.load(Type::I32, {.base = x, .stride = 3}), Contains("`load`: the stride"));
    CHECK_THROWS_WITH(b.stackSpace(1 << 20), Contains("at most 256 KB"));
    CHECK_THROWS_WITH(b.jump(b.currentBlock()), Contains("nothing may lead to the entry block"));
    b.setLine(12);
    b.ret(b.add(x, b.f64(1)));
    CHECK_THROWS_WITH(b.ret(x), "b0: `return line=12`: the block has ended already");
    CHECK_THROWS_WITH(b.finish(), Contains("add i32 %0, f64:1 line=12`: has the wrong number or"));
    CHECK_THROWS_WITH(b.i32(0), "the builder has finished its function");
}

TEST_CASE("what cannot run says so") {
    CHECK_THROWS_WITH(sumOfSquares().compile().call({}), Contains("takes 1, not 0"));

    Builder endless("endless", {}, Type::Void);
    endless.call(Type::Void, endless.self(), {});
    endless.ret();
    CHECK_THROWS_WITH(endless.finish().interpret({}), Contains("1000 nested calls"));

    Builder trap("trap", {}, Type::Void);
    trap.unreachable();
    CHECK_THROWS_WITH(trap.finish().interpret({}), "`unreachable`: was reached");
}
