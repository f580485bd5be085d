// The allocation checker must notice each kind of mistake that an allocator can make.
#include "ir/Parser.h"
#include "machine/Select.h"
#include "regalloc/Allocate.h"
#include "x64/X64.h"

#include <catch2/catch.hpp>

using namespace kalua::backend;

namespace {

/// A box lives across a call, which spills it and reports it; then it is used and in a state.
constexpr const char* kText = R"(function "f"(tagged, i64) -> tagged managed {
entry:
  %box = parameter tagged index=0
  %target = parameter i64 index=1
  %result = callmanaged tagged %target offset=16 id=1
  %mixed = xor tagged %result, %box
  s0 = state %mixed, %result
  coldcall id=2 state=s0
  return %mixed
})";

struct Allocation {
    std::unique_ptr<Function> function = parse(kText);
    CompileOptions options;
    CompileResult result;
    Compilation compilation{*function, options, result};
    Isa isa = describe(Target::X64, Cpu::Modern);
    ControlFlow flow{*function, compilation.scratch};
    MachineFunction machine{*function, flow};

    Allocation() {
        selectInstructions(compilation, isa, machine);
        Liveness liveness(machine, compilation.scratch);
        allocateRegisters(compilation, isa, machine, liveness);
    }

    Node& node(Op op) { return *std::ranges::find(machine.nodes, op, &Node::op); }
    bool isAccepted() const { return !checkAllocation(isa, machine); }
};

} // namespace

TEST_CASE_METHOD(Allocation, "the checker rejects a broken allocation") {
    REQUIRE(isAccepted());
    SECTION("a result in a register where its user does not look") {
        node(Op::Xor).resultRegister = x64::kR13;
    }
    SECTION("a frame state that names another value's register") {
        const std::span<MachineOperand> state = machine.operandsOf(node(Op::ColdCall));
        std::swap(state[0].reg, state[1].reg);
    }
    SECTION("a spill that is never stored") {
        Move* spill = std::ranges::find(machine.moves, Move::Purpose::Spill, &Move::purpose);
        REQUIRE(spill != machine.moves.end());
        spill->to = spill->from;
    }
    SECTION("a root that the collector is not told of") {
        REQUIRE(!machine.roots.empty());
        machine.roots.erase(0);
    }
    CHECK(!isAccepted());
}
