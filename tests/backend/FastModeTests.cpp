// What the fast mode's allocator must get right, beyond what the random functions show.
#include "Configurations.h"

using namespace kalua;
using namespace kalua::ir;
using Catch::Contains;

namespace {

void consume(int64_t /*value*/) {}

} // namespace

TEST_CASE("a select with all its inputs in slots has a temporary for each") {
    Builder b("select", {Type::I64}, Type::I64);
    std::vector<Value> busy;
    for (int64_t factor = 100; factor < 124; ++factor)
        busy.push_back(b.mul(b.parameter(0), b.i64(factor)));
    std::vector<Value> inputs;
    for (int64_t term = 1; term <= 4; ++term)
        inputs.push_back(b.add(b.parameter(0), b.i64(term)));
    for (int round = 0; round < 4; ++round)
        for (const Value value : busy)
            b.call(Type::Void, b.pointer(consume), {value});
    // This one goes from its node to the call in a temporary, which is then free again.
    b.call(Type::Void, b.pointer(consume), {b.add(busy[0], busy[1])});
    const Value limit = GENERATE(false, true) ? b.self() : inputs[1];
    b.ret(b.select(b.compare(Condition::Below, inputs[0], limit), inputs[2], inputs[3]));
    const Function function = b.finish();

    for (const Target target : {Target::X64, Target::A64})
        CHECK_NOTHROW(function.compile({.target = target, .verify = true, .fast = true}));
    CHECK(function.compile({.fast = true}).entry<int64_t(int64_t)>()(10) == 13);
}

TEST_CASE("early exits do not each keep a slot") {
    Builder b("exits", {Type::I64}, Type::I64);
    for (int64_t step = 1; step <= 40'000; ++step) {
        const Value sum = b.add(b.parameter(0), b.i64(step));
        const Block next = b.newBlock();
        const Block exit = b.newBlock();
        b.branch(b.compare(Condition::NotEqual, sum, b.i64(30'000)), next, exit);
        b.setBlock(exit);
        b.ret(b.add(sum, b.i64(step)));
        b.setBlock(next);
    }
    b.ret(b.i64(0));
    const Code code = b.finish().compile({.fast = true});
    CHECK(code.stats().maxSpillSlotsUsed == 0);
    CHECK(code.entry<int64_t(int64_t)>()(10'000) == 50'000);
}

TEST_CASE("a translator that leaves a block open is told so") {
    Module module;
    module.declare("open", {});
    CHECK_THROWS_WITH(module.compile({.fast = true}, [](Symbol, Builder&) {}),
                      Contains("\"open\"") && Contains("no terminator"));
}
