// A call's arguments move up to make room for its header, and so does all that computes them. The
// bytecode does not say where that starts. It is the last instruction before the call at which
// nothing above the function is live, and which no jump passes on its way to the call.
//
// A numeric loop has its limit, step and index in that order, and Kalua wants the index first. The
// index stays, and the other two are copied into a gap above it.
#include "bytecode/Verifier.h"
#include "upstream/Gaps.h"
#include "upstream/Origins.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

constexpr int kIndex = 2;
constexpr std::string_view kNoStack = "its registers are not used as a stack";

Gap gapOfCall(const Body& body, const RegisterSets& live, const Arrivals& arrivals, int call) {
    const std::vector<Instruction>& code = body.code;
    const int function = code[call].a;
    int first = call;
    int earliest = call;
    // An open list is in no set of live registers.
    while (first > earliest || live[first].highest() > function || takesList(code, first)) {
        earliest = std::min(earliest, arrivals.firstSource(first));
        require(first > 0, "a call lacks an argument");
        const Instruction before = code[--first];
        require(before.op != Opcode::Call || before.a > function, kNoStack);
        if (bytecode::hasJump(before.op))
            earliest = std::min(earliest, targetOf(code, first));
    }
    require(arrivals.isSealed(first, call), kNoStack);
    return {first, call, function, kFrameHeader - 1};
}

/// The latch is gone if the body never reaches it.
Gap gapOfLoop(const Body& body, const RegisterSets& live, int prepare, int latch) {
    const int index = body.code[prepare].a + kIndex;
    for (const int at : {prepare, latch})
        for (const int32_t offset : bytecode::successorsOf(body.code[at]))
            require(live[at + offset].highest() <= index, kNoStack);
    return {prepare, latch, index, 2};
}

std::vector<Gap> findGaps(const Body& body, const RegisterSets& live, const Arrivals& arrivals) {
    std::vector<Gap> gaps;
    std::map<int, int> latches; // by the register, of the loops that are yet to be met
    for (auto at = static_cast<int>(body.code.size()); at-- > 0;) {
        const Instruction now = body.code[at];
        if (now.op == Opcode::Call) {
            gaps.push_back(gapOfCall(body, live, arrivals, at));
        } else if (now.op == Opcode::ForLoop) {
            require(latches.emplace(now.a, at).second, "a loop is not prepared");
        } else if (now.op == Opcode::ForPrepare) {
            const auto latch = latches.extract(now.a);
            require(!latch || targetOf(body.code, latch.mapped()) > at, "a loop is not prepared");
            gaps.push_back(gapOfLoop(body, live, at, latch ? latch.mapped() : at));
        }
    }
    require(latches.empty(), "a loop is not prepared");
    return gaps;
}

bool mayGiveObject(Opcode op) {
    return infoOf(op).d != Wide::Jump && op != Opcode::LoadK && op != Opcode::LoadNil &&
           op != Opcode::LoadBool && op != Opcode::Not && op != Opcode::GetImport;
}

/// Those that are read after a loop, though each round sets them afresh. Unless they are held on
/// the way round, native code never makes their garbage, and a loop that waits for a collection
/// hangs.
RegisterSet variablesAround(const Body& body, const RegisterSets& live, const RegisterSets& missing,
                            int head, int latch) {
    RegisterSet variables;
    RegisterSet others(live[head]);
    for (int at = head; at <= latch; ++at) {
        others.add(missing[at]);
        for (const int32_t offset : bytecode::successorsOf(body.code[at]))
            if (at + offset > latch)
                variables.add(live[at + offset]);
    }
    variables.remove(others.view());
    return variables;
}

/// A variable keeps its value alive after its last use, and weak tables can tell. Bytecode without
/// names has no scopes, so this makes a nameless local of each value that upstream's collector
/// would find below a call, or beside a loop that leaves it alone.
void guessLocals(Body& body, const RegisterSets& live, const Arrivals& arrivals,
                 std::span<const Gap> gaps) {
    std::multimap<int, int> reused;
    for (const Gap& gap : gaps)
        reused.emplace(gap.first, gap.after);
    // What lies above a gap as it opens is left behind.
    const RegisterSets missing = bytecode::findUninitialized(body, [&](size_t at) {
        bytecode::Effects effects = body.effectsAt(at);
        for (auto [gap, end] = reused.equal_range(static_cast<int>(at)); gap != end; ++gap) {
            effects.destroysFrom = std::min(
                effects.destroysTo != 0 ? effects.destroysFrom : kMaxRegisters, gap->second + 1);
            effects.destroysTo = kMaxRegisters;
        }
        return effects;
    });
    std::map<std::pair<int, int>, int> ends; // by the register and the start
    Origins origins(body);
    origins.walk([&](int at) {
        for (auto [gap, end] = reused.equal_range(at); gap != end; ++gap)
            origins.forget(gap->second + 1, kMaxRegisters, at + 1);
        const Instruction now = body.code[at];
        const bool isLatch = bytecode::hasJump(now.op) && now.d < 0;
        if (now.op != Opcode::Call && !isLatch)
            return;
        const int latest = isLatch ? targetOf(body.code, at) : at;
        if (isLatch && arrivals.latch(latest) == at)
            variablesAround(body, live, missing, latest, at).forEach([&](int reg) {
                ends[{reg, latest}] = at + 1;
            });
        live[at].forEachMissing(now.op == Opcode::Loop ? body.frameSize : now.a, [&](int reg) {
            const auto [since, isWritten] = origins.of(reg);
            // A `while` has no register above which all are temporaries.
            const bool hasValue = now.op == Opcode::Loop && since != 0 ? live[since].has(reg)
                                                                       : !missing[since].has(reg);
            if (since <= latest && (isWritten ? mayGiveObject(body.code[since - 1].op) : hasValue))
                ends[{reg, since}] = at + 1;
        });
    });
    for (const auto& [start, end] : ends)
        body.locals.push_back({"", static_cast<uint32_t>(start.second), static_cast<uint32_t>(end),
                               static_cast<uint16_t>(start.first)});
}

} // namespace

void spreadFrames(Body& body, bool hasNames) {
    const RegisterSets live = body.findLive();
    const Arrivals arrivals(body.code);
    std::vector<Gap> found = findGaps(body, live, arrivals);
    if (!hasNames)
        guessLocals(body, live, arrivals, found);
    Gaps gaps(body, std::move(found));
    gaps.rewrite([&](bytecode::CodeWriter& writer, int at, Instruction now) {
        if (now.op == Opcode::ForPrepare || now.op == Opcode::ForLoop) {
            const int limit = now.a;
            now.a = gaps.placeOf(body.code[at].a + kIndex);
            if (now.op == Opcode::ForPrepare) {
                writer.emit(makeInstruction(Opcode::Move, now.a + 1, limit));
                writer.emit(makeInstruction(Opcode::Move, now.a + 2, limit + 1));
            }
        }
        writer.emitResult(now);
    });
    body.header = kFrameHeader;
    body.fitFrame();
}

} // namespace kalua::vm::upstream
