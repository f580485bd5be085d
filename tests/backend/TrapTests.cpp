// Instructions that raise a signal, and what `trapAt` says of them.
#include "Configurations.h"
#include "support/system/Signals.h"

using namespace kalua::ir;
using namespace kalua::ir::test;
using kalua::backend::test::catchSignal;
using kalua::backend::test::ProtectedPage;

namespace {

/// Such as "fault at 3", or "trap 7 at 3".
template <class AnyCode>
std::string outcomeOf(const AnyCode& code, const std::function<void()>& run) {
    const auto signal = catchSignal(run);
    if (!signal)
        return "no signal";
    const std::optional<Trap> trap = code.trapAt(signal->instruction);
    if (!trap || trap->isMemoryAccess != signal->isMemoryAccess)
        return "an unknown signal";
    return (trap->isMemoryAccess ? "fault" : "trap " + std::to_string(trap->id)) + " at " +
           std::to_string(trap->line) +
           (trap->function.id != Symbol().id ? " in " + std::to_string(trap->function.id) : "");
}

} // namespace

TEST_CASE("each trap has its own id and line") {
    Builder b("checks", {Type::I32}, Type::Void);
    const auto check = [&](uint32_t line, int32_t value, uint32_t id) {
        b.setLine(line);
        b.trapUnless(b.compare(Condition::NotEqual, b.parameter(0), b.i32(value)), id);
    };
    check(10, 1, 7);
    check(11, 2, 7);
    check(11, 3, UINT32_MAX);
    const std::array ends = {b.newBlock(), b.newBlock(), b.newBlock()};
    b.switchOn(b.parameter(0), {{4, ends[0]}, {5, ends[1]}}, ends[2]);
    b.setBlock(ends[0]);
    b.setLine(12);
    b.trap(9);
    b.setBlock(ends[1]);
    b.unreachable();
    b.setBlock(ends[2]);
    b.ret();

    const Code code = b.finish().compile(eachConfiguration());
    const auto with = [&, run = code.entry<void(int)>()](int value) {
        return outcomeOf(code, [&] { run(value); });
    };
    CHECK(with(0) == "no signal");
    CHECK(with(1) == "trap 7 at 10");
    CHECK(with(2) == "trap 7 at 11");
    CHECK(with(3) == "trap 4294967295 at 11");
    CHECK(with(4) == "trap 9 at 12");
    CHECK(with(5) == "trap 0 at 12");
    CHECK(!code.trapAt(0));
    CHECK(!code.trapAt(code.address() - 1));
    CHECK(!code.trapAt(code.address() + code.instructions().size()));
}

TEST_CASE("a load faults if its last byte is protected, however little of it is used") {
    const Options options = eachConfiguration();
    const ProtectedPage page;
    using Use = Value (*)(Builder&, Value);
    const std::array<Use, 5> uses = {
        [](Builder& b, Value /*word*/) { return b.i32(0); },
        [](Builder& b, Value word) { return b.convert(Conversion::Truncate, Type::I32, word); },
        [](Builder& b, Value word) {
            return b.compare(Condition::Equal, b.binary(Binary::And, word, b.i64(4)), b.i64(0));
        },
        [](Builder& b, Value word) {
            return b.compare(Condition::Equal, b.unary(Unary::SignExtend8, word), b.i64(1));
        },
        [](Builder& b, Value word) {
            return b.compare(Condition::Equal, b.mul(word, b.i64(0)), b.i64(0));
        }};
    for (const auto& [access, bytes] :
         {std::pair(Access::Full, 8), {Access::S32, 4}, {Access::U16, 2}, {Access::U8, 1}}) {
        for (const Use& use : uses) {
            Builder b("edge", {Type::I64}, Type::I32);
            b.setLine(3);
            const Value word =
                b.load(Type::I64, {.base = b.parameter(0), .access = access, .mayTrap = true});
            b.setLine(4);
            b.ret(use(b, word));
            const Code code = b.finish().compile(options);
            const auto run = code.entry<int(uint8_t*)>();
            uint8_t* last = page.start() - bytes;
            CAPTURE(access, &use - uses.data());
            CHECK(outcomeOf(
                      code, [&] { run(last); }) == "no signal");
            CHECK(outcomeOf(code, [&] { run(last + 1); }) == "fault at 3");
        }
    }
}

TEST_CASE("a loop that faults has made every store before the fault, and none after") {
    Module module;
    const Symbol main = module.declare("main", {{Type::I64, Type::I64}, {}});
    const Symbol fill = module.declare("fill", internal({Type::I64, Type::I64}, {}));
    define(module, main, [&](Builder& b) {
        b.callDirect(fill, {b.parameter(0), b.parameter(1)});
        b.ret();
    });
    define(module, fill, [](Builder& b) {
        const Variable i = b.variable(b.i64(0));
        const Block body = b.newBlock();
        const Block done = b.newBlock();
        b.jump(body);
        b.setBlock(body);
        const Value number = b.convert(Conversion::Truncate, Type::I32, b.get(i));
        b.store({.base = b.parameter(1), .aliasClass = 1}, number);
        b.setLine(21);
        b.store({.base = b.parameter(0), .index = b.get(i), .stride = 4, .mayTrap = true}, number);
        b.setLine(22);
        b.store({.base = b.parameter(1), .offset = 4, .aliasClass = 1}, number);
        b.set(i, b.add(b.get(i), b.i64(1)));
        b.branch(b.compare(Condition::Less, b.get(i), b.i64(1000)), body, done);
        b.setBlock(done);
        b.ret();
    });

    const ModuleCode code = module.compile(eachConfiguration());
    const ProtectedPage page;
    int32_t* items = reinterpret_cast<int32_t*>(page.start()) - 101;
    std::array<int32_t, 2> progress{};
    const auto run = [&, entry = code[main].entry<void(int32_t*, int32_t*)>()] {
        entry(items, progress.data());
    };
    CHECK(outcomeOf(code, run) == "fault at 21 in 1");
    CHECK(progress == std::array{101, 100});
    CHECK(items[100] == 100);
    CHECK(outcomeOf(code[fill], run) == "fault at 21 in 1");
    CHECK(outcomeOf(code[main], run) == "an unknown signal");
}

TEST_CASE("the stack check stops endless recursion near its limit") {
    constexpr uintptr_t kRoom = 100'000;
    constexpr uintptr_t kSlack = 2000;
    Module module(1);
    const Symbol main = module.declare("main", {{Type::I64}, {}});
    const Symbol descend = module.declare("descend", internal({}, {}));
    define(module, main, [&](Builder& b) {
        b.pinParameters();
        b.callDirect(descend, {});
        b.ret();
    });
    define(module, descend, [&](Builder& b) {
        b.setLine(2);
        b.checkStack(b.load(Type::I64, {.base = b.pinned(0)}), 5);
        b.store({.base = b.pinned(0), .offset = 8}, b.stackSpace(64));
        b.callDirect(descend, {});
        b.ret();
    });

    const ModuleCode code = module.compile(eachConfiguration());
    struct Context {
        uintptr_t limit;
        uintptr_t deepest;
    } context{reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - kRoom, 0};
    const auto run = [&, entry = code[main].entry<void(Context&)>()] { entry(context); };
    CHECK(outcomeOf(code, run) == "trap 5 at 2 in 1");
    CHECK(context.deepest + kSlack > context.limit);
    CHECK(context.deepest < context.limit + kSlack);
}
