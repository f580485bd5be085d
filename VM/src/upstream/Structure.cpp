// What the other steps take for granted about lists, loops and scopes.
#include "bytecode/Verifier.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

/// Analyses sweep once for each level. Upstream's parser allows no more.
constexpr size_t kDeepestLoop = 1000;
/// And once for each jump into the middle of a loop, which only the threading of jumps leaves.
constexpr int kMostSideEntries = 200;

} // namespace

void clearOpenLists(Body& body) {
    std::vector<Instruction>& code = body.code;
    const Arrivals arrivals(code);
    int start = 0;      // of the instructions that nothing may part
    int listStart = -1; // the register, while a list is open
    for (int at = 0; at < std::ssize(code); ++at) {
        const Instruction now = code[at];
        const bool followsPrefix = at > 0 && code[at - 1].op == Opcode::GetMethod;
        require(!followsPrefix || now.op == Opcode::Call, "a method is not called");
        if (listStart < 0) {
            require(!bytecode::takesOpenList(now), "an open list is missing");
            start = followsPrefix ? at - 1 : at;
        } else {
            require(!arrivals.isJumpedTo(at), "a jump lands in an open list");
            if (now.op == Opcode::GetMethod && takesList(code, at))
                continue;
            if (!bytecode::takesOpenList(now)) {
                const bool loadsBelow = infoOf(now.op).a == OperandRole::Write && now.a < listStart;
                require((loadsBelow || now.op == kClose || now.op == Opcode::Coverage) &&
                            at - start < kMaxRegisters,
                        "an open list is not taken");
                if (now.op == kClose) // A return comes next, and that closes all.
                    code[at].a = kMaxRegisters;
                std::rotate(&code[start], &code[at], &code[at] + 1);
                std::rotate(&body.notes[start], &body.notes[at], &body.notes[at] + 1);
                ++start;
                continue;
            }
            require(bytecode::firstListed(now, body.header) <= listStart,
                    "an open list starts too low");
        }
        listStart = bytecode::leavesOpenList(now) ? now.a : -1;
    }
}

void measureLoops(Body& body) {
    const Arrivals arrivals(body.code);
    std::vector<std::pair<int, int>> loops; // the heads and last latches of those around
    int sideEntries = 0;
    for (int at = 0; at < std::ssize(body.code); ++at) {
        if (!loops.empty() && arrivals.firstSource(at) < loops.back().first &&
            body.code[arrivals.firstSource(at)].op != Opcode::IterPrepare)
            require(++sideEntries <= kMostSideEntries, "its jumps are too tangled");
        if (const int latch = arrivals.latch(at); latch >= 0) {
            require(loops.empty() || latch < loops.back().second, "loops overlap");
            require(loops.size() < kDeepestLoop, "loops are nested too deeply");
            loops.emplace_back(at, latch);
        }
        if (bytecode::hasJump(body.code[at].op) && body.code[at].d < 0)
            require(targetOf(body.code, at) == loops.back().first, "loops overlap");
        body.notes[at].loopDepth = static_cast<uint8_t>(std::min<size_t>(loops.size(), UINT8_MAX));
        if (!loops.empty() && loops.back().second == at)
            loops.pop_back();
    }
}

void trimScopes(Body& body) {
    if (body.locals.empty())
        return;
    const RegisterSets missing = bytecode::findUninitialized(body, body.effects());
    size_t work = 0;
    for (bytecode::Local& local : body.locals) {
        work += local.end - local.begin;
        require(work <= kMaxRegisters * body.code.size(), "too many variables are in scope");
        while (local.begin < local.end && missing[local.begin].has(local.reg))
            ++local.begin;
        for (uint32_t at = local.begin; at < local.end; ++at)
            if (missing[at].has(local.reg))
                local.end = at;
    }
}

} // namespace kalua::vm::upstream
