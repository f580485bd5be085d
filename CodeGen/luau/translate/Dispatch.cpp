#include "translate/Dispatch.h"

#include "graph/Values.h"
#include "lower/Calls.h"
#include "translate/Merges.h"
#include "translate/Policy.h"

namespace kalua::jit {

namespace {

/// With fewer than this share of the calls left for it, the real call is cold.
constexpr double kColdShare = 0.05;
/// In one translation. Callees that dispatch in turn would soon fill it.
constexpr unsigned kMostDispatched = 16;

/// Whether the closure `pointer` is one of `callee`, and what it then is.
std::pair<Ssa, Operand> testCallee(Graph& g, Ssa pointer, vm::Proto* callee) {
    VmBuilder& ir = g.ir;
    // A constant also lets the backend join this test to that of the shape which gave the method.
    if (callee->closuresMade == 1 && callee->firstClosure != nullptr && g.speculation.mayGuess())
        return {ir.equal(pointer, ir.reference(callee->firstClosure)),
                Operand::constant(vm::Value::of(callee->firstClosure))};
    return {ir.equal(ir.fixed(Type::I64, pointer, offset::kProto), ir.reference(callee)),
            Operand::pointer(pointer, types::kFunction)};
}

} // namespace

bool returnsResultsOfCall(const Graph& g, int wanted) {
    const FrameState& frame = g.frame;
    if (!g.options.inlinesOpenCalls || g.speculation.isQuick() || wanted != LUA_MULTRET ||
        !frame.top->returnsToCaller || frame.current().op != Opcode::Call)
        return false;
    const vm::Instruction next = frame.instructionAt(frame.pc() + 1);
    return next.op == Opcode::Return && next.a == frame.current().a;
}

bool dispatchCall(Graph& g, Inliner& inliner, WorkBudget& budget, int arguments, int wanted) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (!g.speculation.followsFeedback() || g.speculation.feedback() != 0 ||
        g.applied.dispatchedCallees >= kMostDispatched ||
        !frame.reg(frame.current().a).mayBe(types::kFunction))
        return false;
    // The paths must agree on the number of results, unless none of them goes on.
    const bool needsOneResult = wanted == LUA_MULTRET && !returnsResultsOfCall(g, wanted);
    if (needsOneResult && !(g.options.inlinesOpenCalls && g.speculation.mayGuess()))
        return false;
    std::vector<HotCallee> callees =
        hotCalleesOf(frame.proto(), frame.site<vm::CallSite>(), frame.top->share, g.options);
    std::erase_if(callees, [&](const HotCallee& callee) {
        return !inliner.canInline(callee.proto) ||
               (needsOneResult && !mostlyReturnsOne(callee.proto));
    });
    if (callees.empty())
        return false;

    const int function = frame.current().a;
    const Ssa pointer = guardPointer(g, g.objects.materializeRegister(function), types::kFunction);
    const backend::Origin origin = ir.origin();
    const OpenList given = frame.open;
    std::vector<Edge> outcomes;
    OpenList results;
    const auto endPath = [&] {
        ir.setOrigin(origin);
        if (!frame.isReachable)
            return;
        results = frame.open;
        frame.dropUnheld(frame.state, frame.pc() + 1);
        outcomes.push_back({ir.block(), std::move(frame.state)});
        frame.endPath();
    };

    double rest = 1;
    for (const HotCallee& callee : callees) {
        if (!inliner.canInline(callee.proto))
            continue;
        rest -= callee.share;
        const auto [isThis, closure] = testCallee(g, pointer, callee.proto);
        Edge other{ir.split(isThis, rest < kColdShare), frame.state};
        frame.reg(function) = closure;
        ++g.applied.dispatchedCallees;
        inliner.inlineCall(callee.proto, function, arguments, wanted, CallKind::Plain);
        endPath();
        frame.open = given;
        frame.resume(std::move(other));
        g.exits.startInstruction();
    }
    if (rest < 1e-9 && g.speculation.mayGuess())
        g.exits.leave(Reason::Callee);
    else
        callFunction(g, function, arguments, wanted, nullptr);
    endPath();

    frame.open = results;
    g.exits.startInstruction();
    if (!outcomes.empty())
        merge(g, budget, std::move(outcomes));
    return true;
}

} // namespace kalua::jit
