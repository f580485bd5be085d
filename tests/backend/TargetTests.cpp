// What each target must get right at the edges of its encodings. Code for both is generated and
// disassembled on any machine; that for this machine is also run.
#include "kalua/Backend.h"

#include <capstone/capstone.h>
#include <catch2/catch.hpp>

#include <array>
#include <bit>

using namespace kalua;
using namespace kalua::ir;

namespace {

constexpr std::array<int64_t, 30> kEdges = {0,
                                            1,
                                            -1,
                                            3,
                                            5,
                                            31,
                                            63,
                                            255,
                                            256,
                                            -256,
                                            -257,
                                            4095,
                                            4096,
                                            4097,
                                            -4096,
                                            32760,
                                            32768,
                                            0xffff,
                                            0xfff000,
                                            0x1000000,
                                            0x1234567,
                                            INT32_MAX,
                                            INT32_MIN,
                                            0xffffffff,
                                            INT64_MAX,
                                            INT64_MIN,
                                            0x00ff00ff00ff00ff,
                                            -0x123456,
                                            0x123456789abcdef,
                                            0x7ff8000000000000};

uint64_t giveId(void* /*data*/, uint32_t id, const uint64_t* /*values*/, uint32_t /*count*/) {
    return id;
}

void expectExactCounts(const Code& code, Target target) {
    csh handle = 0;
    REQUIRE(cs_open(target == Target::X64 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                    target == Target::X64 ? CS_MODE_64 : CS_MODE_ARM, &handle) == CS_ERR_OK);
    cs_insn* instruction = cs_malloc(handle);
    const uint8_t* next = code.instructions().data();
    size_t remaining = code.instructions().size();
    uint64_t bytes = 0;
    unsigned count = 0;
    for (;; ++count) {
        // Capstone 4 does not know `udf #0`, which is four zeros.
        if (target == Target::A64 && remaining >= 4 && std::count(next, next + 4, 0) == 4) {
            next += 4;
            remaining -= 4;
            bytes += 4;
        } else if (!cs_disasm_iter(handle, &next, &remaining, &bytes, instruction)) {
            break;
        }
    }
    cs_free(instruction, 1);
    cs_close(&handle);
    CHECK(code.stats().functions.at(0).asmCount == count);
    CHECK(code.stats().functions.at(0).asmSize == bytes);
}

/// Compiles for every target without optimization, so that the operations arrive as written.
/// Gives the code for this machine.
Code compileEverywhere(const Function& function) {
    Options options{.optimize = false, .exitHandler = giveId};
    Code native = function.compile(options);
    for (const auto& [target, cpu] : {std::pair(Target::X64, Cpu::Baseline),
                                      {Target::X64, Cpu::Modern},
                                      {Target::A64, Cpu::Modern}}) {
        options.target = target;
        options.cpu = cpu;
        expectExactCounts(function.compile(options), target);
    }
    return native;
}

/// A function of one I64, whose result depends on every value that it is given.
class Digest : public Builder {
public:
    Digest() : Builder("digest", {Type::I64}, Type::I64) {}

    void mix(Value value) {
        const Type type = typeOf(value);
        if (type == Type::F32 || type == Type::F64) {
            return mix(
                convert(Conversion::Bitcast, type == Type::F32 ? Type::I32 : Type::I64, value));
        }
        const Value word =
            type == Type::I32 ? convert(Conversion::ZeroExtend, Type::I64, value) : value;
        set(sum_, add(mul(binary(Binary::RotateLeft, get(sum_), i32(7)), i64(33)), word));
    }
    void mixIf(Value condition) {
        const Block taken = newBlock();
        const Block after = newBlock();
        branch(condition, taken, after);
        setBlock(taken);
        mix(i64(1));
        jump(after);
        setBlock(after);
        mix(select(condition, i32(2), i32(3)));
    }
    Value argument(Type type) {
        return type == Type::I32 ? convert(Conversion::Truncate, type, parameter(0)) : parameter(0);
    }
    Value integer(Type type, int64_t value) {
        return type == Type::I32 ? i32(static_cast<int32_t>(value)) : i64(value);
    }

    /// The native code must agree with the reference interpreter.
    void check(std::span<const int64_t> arguments) {
        ret(get(sum_));
        const Function function = finish();
        const Code code = compileEverywhere(function);
        for (const int64_t argument : arguments) {
            const std::array bits = {static_cast<uint64_t>(argument)};
            CAPTURE(argument);
            CHECK(code.call(bits) == function.interpret(bits, {.exitHandler = giveId}));
        }
    }

private:
    Variable sum_ = variable(Type::I64);
};

} // namespace

TEST_CASE("constants that fit an instruction, and those that just do not") {
    const Type type = GENERATE(Type::I32, Type::I64);
    Digest b;
    const Value x = b.argument(type);
    for (const int64_t edge : kEdges) {
        const Value constant = b.integer(type, edge);
        for (const Binary operation :
             {Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::And, Binary::Or,
              Binary::Xor, Binary::RemUnsigned, Binary::MulHigh, Binary::ShiftLeft,
              Binary::ShiftRightSigned, Binary::RotateLeft, Binary::RotateRight}) {
            b.mix(b.binary(operation, x, constant));
            b.mix(b.binary(operation, constant, x));
        }
        for (const Condition condition :
             {Condition::Equal, Condition::Less, Condition::GreaterEqual, Condition::Below,
              Condition::Above})
            b.mixIf(b.compare(condition, x, constant));
        b.mixIf(
            b.compare(Condition::Equal, b.binary(Binary::And, x, constant), b.integer(type, 0)));
    }
    b.check(kEdges);
}

TEST_CASE("operations that one instruction combines") {
    const Type type = GENERATE(Type::I32, Type::I64);
    Digest b;
    const Value x = b.argument(type);
    const Value y = b.unary(Unary::ByteSwap, x);
    for (const Binary outer : {Binary::Add, Binary::Sub, Binary::And, Binary::Or, Binary::Xor}) {
        for (const Binary shift :
             {Binary::ShiftLeft, Binary::ShiftRight, Binary::ShiftRightSigned}) {
            for (const int32_t count : {0, 3, 24, 31, 32, 57, 64}) {
                b.mix(b.binary(outer, y, b.binary(shift, x, b.i32(count))));
                b.mix(b.binary(outer, b.binary(shift, x, b.i32(count)), y));
                b.mix(b.binary(outer, b.binary(shift, x, b.i32(count)), b.integer(type, 255)));
            }
        }
        b.mix(b.binary(outer, y, b.mul(x, y)));
        b.mix(b.binary(outer, b.mul(x, y), y));
        b.mix(b.binary(outer, y, b.unary(Unary::Not, x)));
        b.mix(b.binary(outer, b.parameter(0),
                       b.convert(Conversion::SignExtend, Type::I64, b.argument(Type::I32))));
    }
    b.check(kEdges);
}

TEST_CASE("tests of a tag, and of a result that has just set the flags") {
    Digest b;
    const Value x = b.parameter(0);
    for (const Condition condition : {Condition::Equal, Condition::Less, Condition::Above}) {
        for (const int64_t tag : {-2, -1, 0, 127, 255, 0x7fff, -0x8000, 0xffff}) {
            const Value top = b.binary(Binary::ShiftRightSigned, x, b.i32(48));
            b.mix(b.select(b.compare(condition, top, b.i64(tag)), b.i32(1), b.i32(2)));
        }
        for (const Binary operation : {Binary::Add, Binary::Xor, Binary::Mul}) {
            const Value result = b.binary(operation, b.unary(Unary::Not, x), b.i64(-1));
            b.mixIf(b.compare(condition, result, b.i64(0)));
        }
    }
    b.check(kEdges);
}

TEST_CASE("floats at the ends of the integers, and as immediates") {
    Digest b;
    const Value x = b.convert(Conversion::Bitcast, Type::F64, b.parameter(0));
    for (const Value source : {x, b.convert(Conversion::FloatConvert, Type::F32, x)}) {
        for (const Conversion conversion :
             {Conversion::FloatToInt, Conversion::FloatToIntSaturating,
              Conversion::FloatToUnsignedSaturating}) {
            b.mix(b.convert(conversion, Type::I32, source));
            b.mix(b.convert(conversion, Type::I64, source));
        }
    }
    for (const double constant : {0.0, -0.0, 0.125, 0.1171875, -1.9375, 1.03125, 31.0, 32.0}) {
        b.mix(b.binary(Binary::Max, b.f64(constant), x));
        b.mix(b.binary(Binary::CopySign, b.f32(static_cast<float>(constant)), b.f32(-1)));
    }
    std::vector<int64_t> arguments(kEdges.begin(), kEdges.end());
    for (const double end :
         {0.75, 1.0, 0x1p31 - 1, 0x1p31 - 0.5, 0x1p31, 0x1p31 + 1, 0x1p32 - 1, 0x1p32 - 0.5, 0x1p32,
          0x1p63 - 1024, 0x1p63, 0x1p63 + 2048, 0x1p64 - 2048, 0x1p64, 1e300}) {
        arguments.insert(arguments.end(),
                         {std::bit_cast<int64_t>(end), std::bit_cast<int64_t>(-end)});
    }
    b.check(arguments);
}

TEST_CASE("unsigned integers round to the nearest float") {
    Digest b;
    for (const Type from : {Type::I32, Type::I64})
        for (const Type to : {Type::F32, Type::F64})
            b.mix(b.convert(Conversion::UnsignedToFloat, to, b.argument(from)));
    std::vector<int64_t> arguments(kEdges.begin(), kEdges.end());
    // Halfway between two doubles and between two floats, and just either side.
    for (const int64_t half : {int64_t{1} << 10, int64_t{1} << 39})
        for (const int64_t rest : {half - 1, half, half + 1, 3 * half})
            arguments.push_back(INT64_MIN + rest);
    b.check(arguments);
}

TEST_CASE("ties, zeros and NaNs in rounding, minimum and maximum") {
    constexpr std::array kNumbers = {
        0.0, -0.0, 0.5,          -0.5,  1.5,
        2.5, -3.5, 0x1p52 - 0.5, 1e300, std::numeric_limits<double>::quiet_NaN()};
    const Type type = GENERATE(Type::F32, Type::F64);
    Digest b;
    const auto typed = [&](Value wide) {
        return type == Type::F64 ? wide : b.convert(Conversion::FloatConvert, type, wide);
    };
    const auto mixUnlessNan = [&](Value value) {
        b.mix(b.select(b.compare(Condition::Ordered, value, value), value, typed(b.f64(77))));
    };
    const Value x = typed(b.convert(Conversion::Bitcast, Type::F64, b.parameter(0)));
    mixUnlessNan(b.unary(Unary::Nearest, x));
    std::vector<int64_t> arguments;
    for (const double number : kNumbers) {
        arguments.push_back(std::bit_cast<int64_t>(number));
        for (const Binary operation : {Binary::Minimum, Binary::Maximum}) {
            mixUnlessNan(b.binary(operation, x, typed(b.f64(number))));
            mixUnlessNan(b.binary(operation, typed(b.f64(number)), x));
        }
    }
    b.check(arguments);
}

TEST_CASE("checked words, and divisions whose divisor is checked") {
    const Binary operation = GENERATE(Binary::Add, Binary::Sub, Binary::Mul);
    const int64_t constant = GENERATE(1, -1, 4096, INT32_MIN, 0x123456789abcdef, INT64_MIN);
    Digest b;
    b.mix(b.checked(operation, b.parameter(0), b.i64(constant), 1));
    for (const Type type : {Type::I64, Type::I32}) {
        const Value x = b.argument(type);
        b.guard(b.compare(Condition::NotEqual, x, b.integer(type, 0)), 2);
        for (const Binary division :
             {Binary::Div, Binary::Rem, Binary::DivUnsigned, Binary::RemUnsigned})
            b.mix(b.binary(division, b.integer(type, constant), x));
    }
    b.check(kEdges);
}

TEST_CASE("masks and shifts of lanes") {
    Digest b;
    const Value x =
        b.splat(Lanes::F64x2, b.convert(Conversion::Bitcast, Type::F64, b.parameter(0)));
    const Value y = b.shuffle(x, 1, 1, 0, 1);
    const auto mixLanes = [&](Value vector) {
        b.mix(b.extractLane(Lanes::F64x2, vector, 0));
        b.mix(b.extractLane(Lanes::F64x2, vector, 1));
    };
    for (const Lanes lanes : {Lanes::I32x4, Lanes::F32x4, Lanes::F64x2}) {
        for (const Condition condition : {Condition::Equal, Condition::Less, Condition::Greater}) {
            const Value mask = b.compareLanes(condition, lanes, x, y);
            mixLanes(mask);
            b.mixIf(b.anyLane(mask));
        }
    }
    for (const Binary shift : {Binary::ShiftLeft, Binary::ShiftRight, Binary::ShiftRightSigned})
        for (const uint32_t count : {1, 31})
            mixLanes(b.shiftLanes(shift, x, count));
    b.check(kEdges);
}

TEST_CASE("overlapping copies, and fills") {
    Digest b;
    const Value space = b.stackSpace(64);
    const Value bytes = b.binary(Binary::And, b.parameter(0), b.i64(31));
    b.fillMemory(space, b.argument(Type::I32), b.i64(64));
    b.store({.base = space, .offset = 8}, b.i64(0x123456789abcdef));
    b.copyMemory(b.add(space, b.i64(3)), space, bytes);
    b.copyMemory(space, b.add(space, b.i64(5)), bytes);
    for (int32_t offset = 0; offset < 64; offset += 8)
        b.mix(b.load(Type::I64, {.base = space, .offset = offset}));
    b.check(kEdges);
}

TEST_CASE("links, tables, tail calls and traps are counted as the disassembler counts them") {
    const std::vector<Type> many(12, Type::I64);
    Module module(2);
    module.declare("outer", {{Type::I64, Type::I64}, {}});
    module.declare("few", {{Type::I64}, many, Convention::Internal});
    module.declare("many", {many, many, Convention::Internal});
    const auto translate = [&](Symbol function, Builder& b) {
        if (function.id == 0) {
            b.pinParameters();
            b.store({.base = b.pinned(1), .mayTrap = true},
                    b.callDirect({1}, {b.addressOf({2})})[11]);
            return b.ret();
        }
        b.checkStack(b.load(Type::I64, {.base = b.pinned(0)}), 1);
        std::array<Block, 5> ends;
        std::ranges::generate(ends, [&] { return b.newBlock(); });
        b.branchTable(b.load(Type::I32, {.base = b.parameter(0), .mayTrap = true}),
                      {ends.begin() + 1, ends.end()}, ends[0]);
        const std::vector<Value> values(many.size(), b.parameter(0));
        b.setBlock(ends[0]);
        b.trap(2);
        b.setBlock(ends[1]);
        b.retAll(values);
        b.setBlock(ends[2]);
        b.tailCallDirect({1}, {b.pinned(1)});
        b.setBlock(ends[3]);
        b.tailCallDirect({2}, values);
        b.setBlock(ends[4]);
        b.tailCallIndirect(module.signature({2}), b.parameter(0), b.callDirect({2}, values));
    };
    const Target target = GENERATE(Target::X64, Target::A64);
    const ModuleCode code = module.compile(
        {.target = target, .listAssembly = true, .fast = GENERATE(false, true)}, translate);
    for (Symbol function{0}; function.id < module.size(); ++function.id)
        expectExactCounts(code[function], target);
    CHECK_THAT(code[{1}].assemblyListing(), Catch::Contains("@2.many"));
}

TEST_CASE("every shuffle") {
    Digest b;
    Value vector = b.splat(Lanes::I32x4, b.i32(0));
    for (uint32_t lane = 1; lane < 4; ++lane)
        vector = b.insertLane(Lanes::I32x4, vector, lane, b.i32(static_cast<int32_t>(lane)));
    for (uint32_t bits = 0; bits < 256; ++bits) {
        const Value shuffled = b.shuffle(vector, bits % 4, bits / 4 % 4, bits / 16 % 4, bits / 64);
        b.mix(b.extractLane(Lanes::F64x2, shuffled, 0));
        b.mix(b.extractLane(Lanes::F64x2, shuffled, 1));
    }
    b.check(std::span(kEdges).first(1));
}

TEST_CASE("each width of access at every kind of offset") {
    std::array<uint8_t, 64> memory{};
    const auto middle = reinterpret_cast<int64_t>(&memory[16]);
    Digest b;
    const Value one = b.unary(Unary::PopCount, b.i32(1));
    const Value space = b.stackSpace(80'000);
    for (const int64_t edge : kEdges) {
        const auto offset = static_cast<int32_t>(edge);
        // Through memory, lest selection put the offset back.
        const Memory far{.base = space, .offset = 79'992, .isVolatile = true};
        b.store(far, b.sub(b.parameter(0), b.i64(offset)));
        const Value base = b.load(Type::I64, far);
        for (const Memory& place :
             {Memory{base, {}, 1, offset}, Memory{base, one, 2, offset},
              Memory{base, one, 8, offset}, Memory{space, one, 4, offset & 0xffff}}) {
            b.store(place, b.splat(Lanes::I32x4, b.i32(offset ^ -0x7f7e7d7c)));
            for (const Type type : {Type::I32, Type::I64, Type::F32, Type::F64})
                b.mix(b.load(type, place));
            for (const Access access : {Access::U8, Access::S8, Access::U16, Access::S16}) {
                Memory narrow = place;
                narrow.access = access;
                b.mix(b.load(Type::I32, narrow));
                b.store(narrow, access == Access::S8 ? b.i32(0) : b.i32(-offset));
                b.mix(b.extractLane(Lanes::F64x2, b.load(Type::V128, place), 0));
            }
            for (const Access access :
                 {Access::U8, Access::S8, Access::U16, Access::S16, Access::U32, Access::S32}) {
                Memory narrow = place;
                narrow.access = access;
                b.store(narrow, access == Access::U32 ? b.i64(0) : b.i64(~edge));
                b.mix(b.load(Type::I64, narrow));
                b.mix(b.load(Type::I64, place));
            }
        }
    }
    b.check(std::array{middle});
}

TEST_CASE("branches, calls and constants reach across more than a megabyte") {
    constexpr int kConversions = 45'000;
    Digest b;
    const Variable round = b.variable(b.parameter(0));
    const Memory cell{.base = b.stackSpace(8), .isVolatile = true};
    const Block head = b.newBlock();
    const Block body = b.newBlock();
    const Block latch = b.newBlock();
    const Block done = b.newBlock();
    b.jump(head);
    b.setBlock(head);
    b.guard(b.compare(Condition::NotEqual, b.get(round), b.i64(7)), 70);
    b.guard(b.compare(Condition::GreaterEqual, b.get(round), b.i64(0)), 71);
    b.mix(b.i64(0x123456789abcdef));
    b.mix(b.mul(b.f32(0.1F), b.f32(0.3F)));
    b.store(cell, b.f64(12345.678));
    b.branch(b.convert(Conversion::Truncate, Type::I32, b.get(round)), body, done);
    b.setBlock(body);
    for (int index = 0; index < kConversions; ++index) {
        const Value whole = b.convert(Conversion::FloatToInt, Type::I64, b.load(Type::F64, cell));
        b.store(cell, b.convert(Conversion::IntToFloat, Type::F64, whole));
    }
    b.mix(b.load(Type::F64, cell));
    // Once by its label, and once by its address.
    b.mix(b.call(Type::I64, b.self(), {b.i64(0)}));
    b.mix(b.call(Type::I64, b.select(b.i32(1), b.self(), b.i64(0)), {b.i64(-1)}));
    b.jump(latch);
    b.setBlock(latch);
    b.set(round, b.sub(b.get(round), b.i64(1)));
    b.branch(b.compare(Condition::Greater, b.get(round), b.i64(0)), head, done);
    b.setBlock(done);
    b.check(std::array<int64_t, 4>{0, 2, 7, -5});
}

TEST_CASE("where an address points changes no statistic") {
    const Target target = GENERATE(Target::X64, Target::A64);
    const auto statisticsWith = [&](uintptr_t address) {
        Builder b("far", {}, Type::I64);
        const Value loaded = b.load(Type::I64, {.base = b.address(address + 8)});
        b.ret(b.add(b.call(Type::I64, b.address(address), {loaded}), b.i64(0x7f1234567890)));
        const FunctionStats row = b.finish().compile({.target = target}).stats().functions.at(0);
        return std::array{row.asmCount, row.asmSize, row.dataSize};
    };
    CHECK(statisticsWith(16) == statisticsWith(0x7f1234567890));
}
