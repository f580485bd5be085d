// Functions that are compiled and linked together.
#include "Configurations.h"

#include <atomic>
#include <thread>

using namespace kalua;
using namespace kalua::ir;
using namespace kalua::ir::test;
using Catch::Contains;
using Catch::StartsWith;

namespace {

const Signature kWordToWord{{Type::I64}, {Type::I64}};

Module declareMany(uint32_t count) {
    Module module;
    for (uint32_t index = 0; index < count; ++index)
        module.declare("f" + std::to_string(index), kWordToWord);
    return module;
}

/// Function N holds N % 40 values across a call of function N / 2.
void buildHalving(Symbol function, Builder& b) {
    std::vector<Value> held{b.parameter(0)};
    for (uint32_t index = 0; index < function.id % 40; ++index)
        held.push_back(b.mul(held.back(), b.add(held.back(), b.i64(index))));
    Value sum = function.id == 0 ? b.i64(1) : b.callDirect({function.id / 2}, {held.back()})[0];
    for (const Value value : held)
        sum = b.binary(Binary::Xor, b.mul(sum, b.i64(3)), value);
    b.ret(sum);
}

constexpr const char* kParity = R"(kir 1
function "main"(i64, i32) -> i32 pinned=1 pins {
b0:
  %0 = parameter i64 index=0
  %1 = parameter i32 index=1
  %2 = call i32 @1.even, %1
  %3 = result i64
  %4 = trunc i32 %3
  %5 = add i32 %2, %4
  return %5
}

function "even"(i32) -> (i32, i64) internal pinned=1 {
b0:
  %0 = parameter i32 index=0
  switch %0 -> b2, b1
b1: from b0
  return i32:1, context
b2: from b0
  %1 = sub i32 %0, i32:1
  tailcall @2, %1
}

function "is odd"(i32) -> (i32, i64) internal pinned=1 {
b0:
  %0 = parameter i32 index=0
  branch %0 -> b2, b1
b1: from b0
  return i32:0, context
b2: from b0
  %1 = checkedsub i32 %0, i32:1 traps id=3 line=9
  tailcall @1.even, %1
}
)";

} // namespace

TEST_CASE("a module survives printing and parsing, and runs as it is interpreted") {
    const Module module = Module::parse(kParity);
    CHECK(module.print() == kParity);
    CHECK(module.size() == 3);
    CHECK(module.name({2}) == "is odd");
    CHECK(module.signature(module.find("even").value()) ==
          internal({Type::I32}, {Type::I32, Type::I64}));
    CHECK(!module.find("absent"));

    const Code main = module.compile(eachConfiguration())[{0}];
    for (const uint64_t n : {0, 1, 5000, 5001}) {
        const std::vector<uint64_t> arguments{40, n};
        CHECK(main.call(arguments) == 41 - n % 2);
        CHECK(module.interpret({0}, arguments) == std::vector{41 - n % 2});
    }
}

TEST_CASE("threads give the same code and statistics as one thread") {
    const Module module = declareMany(120);
    Options options = eachConfiguration();
    options.target = GENERATE(Target::X64, Target::A64);
    const ModuleCode alone = module.compile(options, buildHalving);
    options.threads = 5;
    const ModuleCode together = module.compile(options, buildHalving);
    CHECK(together.bytes() == alone.bytes());
    CHECK(together.counters() == alone.counters());
    CHECK(together.stats().spillsToSlot == alone.stats().spillsToSlot);
    const auto figures = [](const FunctionStats& row) {
        return std::tuple(row.name, row.irCount, row.asmCount, row.spillsToSlot, row.reloads);
    };
    CHECK(std::ranges::equal(together.stats().functions, alone.stats().functions, {}, figures,
                             figures));
    for (Symbol function{0}; function.id < module.size(); ++function.id)
        REQUIRE(
            std::ranges::equal(together[function].instructions(), alone[function].instructions()));
}

TEST_CASE("threads may define different functions") {
    Module module = declareMany(64);
    {
        std::vector<std::jthread> threads;
        for (uint32_t first = 0; first < 4; ++first) {
            threads.emplace_back([&, first] {
                for (Symbol function{first}; function.id < 64; function.id += 4)
                    define(
                        module, function, [&](Builder& b) { buildHalving(function, b); });
            });
        }
    }
    const std::vector<uint64_t> arguments{12345};
    CHECK(module.compile({.threads = 3})[{63}].call(arguments) ==
          module.interpret({63}, arguments).at(0));
}

TEST_CASE("a module's statistics merge those of its functions") {
    const ModuleCode code = declareMany(45).compile({}, buildHalving);
    LoweringStats sum;
    std::map<std::string, uint64_t> counters;
    size_t bytes = 0;
    for (Symbol function{0}; function.id < 45; ++function.id) {
        sum += code[function].stats();
        for (const auto& [name, count] : code[function].counters())
            counters[name] += count;
        const FunctionStats& row = code.stats().functions.at(function.id);
        CHECK(row.name == "f" + std::to_string(function.id));
        CHECK(row.asmSize == code[function].instructions().size());
        bytes += row.asmSize + row.dataSize;
    }
    CHECK(code.stats().totalFunctions == 45);
    CHECK(sum.spillsToSlot > 0);
    CHECK(code.stats().spillsToSlot == sum.spillsToSlot);
    CHECK(code.stats().maxSpillSlotsUsed == sum.maxSpillSlotsUsed);
    CHECK(code.stats().blocksPostOpt == sum.blocksPostOpt);
    CHECK(code.counters() == counters);
    CHECK(code.bytes() >= bytes);
}

TEST_CASE("only the functions that are not defined are translated") {
    Module module = declareMany(3);
    define(module, {1}, [](Builder& b) { b.ret(b.i64(7)); });
    std::vector<uint32_t> translated;
    const ModuleCode code = module.compile({}, [&](Symbol function, Builder& b) {
        translated.push_back(function.id);
        b.ret(b.add(b.callDirect({1}, {b.i64(0)})[0], b.i64(function.id)));
    });
    CHECK(translated == std::vector<uint32_t>{0, 2});
    CHECK(code[{2}].entry<int64_t(int64_t)>()(0) == 9);
    CHECK(Module().compile().stats().totalFunctions == 0);
}

TEST_CASE("code outlives its module, and its ModuleCode") {
    std::optional<Module> module = declareMany(8);
    for (Symbol function{0}; function.id < 8; ++function.id)
        define(*module, function, [&](Builder& b) { buildHalving(function, b); });
    const std::vector<uint64_t> arguments{99};
    const uint64_t expected = module->interpret({7}, arguments).at(0);
    const Function function = (*module)[{7}];
    const Code code = module->compile()[{7}];
    module.reset();
    CHECK(code.call(arguments) == expected);
    CHECK(code.stats().functions.at(0).name == "f7");
    CHECK_THAT(function.print(), Contains("@3.f3"));
}

TEST_CASE("mistakes with a module name the function") {
    Module module = declareMany(2);
    define(module, {0}, [](Builder& b) { b.ret(b.callDirect({1}, {b.parameter(0)})[0]); });
    const std::vector<uint64_t> arguments{1};
    CHECK_THROWS_WITH(module.compile(), "function \"f1\": it is declared, but not defined");
    CHECK_THROWS_WITH(module.interpret({0}, arguments), Contains("is not defined"));
    CHECK_THROWS_WITH(module.define(module[{0}]), "function \"f0\": it is defined already");
    CHECK_THROWS_WITH(declareMany(2).define(module[{0}]), Contains("not built for this module"));
    CHECK_THROWS_WITH(module[{0}].compile(), Contains("compiled with its module"));
    CHECK_THROWS_WITH(module.name({2}), Contains("not one of this module's"));
    CHECK_THROWS_WITH(Builder(module, Symbol()), Contains("not one of this module's"));
    CHECK_THROWS_WITH(Builder(module, {1}).addressOf({2}), Contains("this builder's module"));
    CHECK_THROWS_WITH(module.compile({}, buildHalving)[{2}], Contains("not one of this module's"));
    CHECK_THROWS_WITH(module.declare("g", {{}, {Type::I32, Type::I32}}),
                      Contains("only an internal function has several results"));
    CHECK_THROWS_WITH(Module(3), Contains("at most two"));
    CHECK_THROWS_WITH(module.compile({}, [](Symbol /*function*/, Builder& b) { b.ret(b.f32(1)); }),
                      StartsWith("function \"f1\": ") && Contains("wrong number or types"));
}

TEST_CASE("a translator cannot declare a function, and its mistakes name its own") {
    Module module = declareMany(1);
    CHECK_THROWS_WITH(module.compile(
                          {}, [&](Symbol, Builder&) { module.declare("late", {}); }),
                      Contains("cannot be declared while"));
    CHECK_THROWS_WITH(module.compile({}, [](Symbol, Builder& b) { b.parameter(1); }),
                      StartsWith("function \"f0\""));
    CHECK(module.declare("later", {}).id == 1);
}

TEST_CASE("the exception of the first translator that throws comes out") {
    const uint32_t threads = GENERATE(1, 4);
    std::atomic<bool> laterHasThrown = false;
    const auto translate = [&](Symbol function, Builder& b) {
        // With threads, the first function to fail is not the first in time.
        if (function.id == 20 && threads > 1)
            laterHasThrown.wait(false);
        if (function.id > 20) {
            laterHasThrown = true;
            laterHasThrown.notify_all();
        }
        if (function.id >= 20)
            throw std::out_of_range(std::to_string(function.id));
        buildHalving(function, b);
    };
    CHECK_THROWS_MATCHES(declareMany(100).compile({.threads = threads}, translate),
                         std::out_of_range, Catch::Message("20"));
}

TEST_CASE("200,000 small functions take under 1 KB each, and reach each other", "[long]") {
    constexpr uint32_t kCount = 200'000;
    // Of each function and its mirror image, one calls the other, so links go far in both
    // directions.
    const auto callsMirror = [](uint32_t id) {
        return (id < kCount / 2) == (id % 4 == 0 || id % 4 == 3);
    };
    const ModuleCode code =
        declareMany(kCount).compile({.threads = 2}, [&](Symbol function, Builder& b) {
            Value result = b.i64(function.id);
            if (callsMirror(function.id)) {
                const Symbol mirror{kCount - 1 - function.id};
                const Value target =
                    b.select(b.convert(Conversion::Truncate, Type::I32, b.parameter(0)),
                             b.addressOf(mirror), b.i64(0));
                result = b.add(b.callDirect(mirror, {result})[0],
                               b.callIndirect(kWordToWord, target, {result})[0]);
            }
            b.ret(result);
        });
    CHECK(code.bytes() < size_t{kCount} * 1024);
    uint32_t right = 0;
    for (uint32_t id = 0; id < kCount; ++id) {
        const int64_t expected = callsMirror(id) ? 2 * (kCount - 1 - id) : id;
        right += code[{id}].entry<int64_t(int64_t)>()(1) == expected ? 1 : 0;
    }
    CHECK(right == kCount);
}
