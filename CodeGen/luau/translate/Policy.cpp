#include "translate/Policy.h"

#include "bytecode/Effects.h"
#include "feedback/CallRecords.h"
#include "graph/Speculation.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

namespace {

/// In bytecode instructions. A callee this small is about the size of the call.
constexpr size_t kTinyCallee = 16;
constexpr size_t kInliningBudget = 350;
/// Up to this size, the call is much of what a recursive function does.
constexpr size_t kSmallRecursion = 32;
/// For one of several callees, whose code serves only some of the calls.
constexpr size_t kLargestOfSeveral = 64;
/// A test for one of several callees must succeed in this share of the calls that come to it.
constexpr double kLeastShareOfCalls = 0.15;

bool hasPrefix(const vm::Proto* proto, int call) {
    return call > 0 && proto->opcodes[call - 1] == Opcode::Builtin;
}

bool hasLoop(const vm::Proto* proto) {
    for (size_t pc = 0; pc < proto->code.size(); ++pc)
        if (vm::bytecode::hasJump(proto->opcodes[pc]) && proto->code[pc].d < 0)
            return true;
    return false;
}

/// Quick code counts loops and calls only in the function's own frame.
bool hasLoopOrCall(const vm::Proto* proto) {
    for (int pc = 0; pc < std::ssize(proto->code); ++pc)
        if (proto->opcodes[pc] == Opcode::Call && !hasPrefix(proto, pc))
            return true;
    return hasLoop(proto);
}

bool isKnownNotToHaveRun(const vm::Proto* proto, int pc) {
    const vm::Instruction instruction = proto->code[pc];
    switch (vm::infoOf(proto->opcodes[pc]).d) {
    case vm::Wide::FieldSite: return !proto->siteOf<vm::FieldSite>(instruction).wasRun;
    case vm::Wide::TableSite: return proto->siteOf<vm::TableSite>(instruction).made == 0;
    case vm::Wide::CallSite:
        return proto->siteOf<vm::CallSite>(instruction).calls == 0 && proto->feedback[pc] == 0 &&
               !hasPrefix(proto, pc);
    default: return false;
    }
}

class Estimate {
public:
    Estimate(const vm::Proto* outermost, const TranslateOptions& options)
        : options_(options), prunes_(prunesUnvisited(outermost, options.loopEntry)) {}

    size_t sizeOf(const vm::Proto* proto, const LoopNest& range, int entry, double share) {
        callers_.push_back(proto);
        std::vector<bool> isReached(proto->code.size() + 1);
        isReached[range.first] = isReached[entry] = true;
        // The size so far at each instruction, from which a back edge finds that of its loop.
        std::vector<size_t> sizeAt(proto->code.size());
        size_t size = 0;
        int lastLatch = -1;
        for (int pc = range.first; pc <= range.last; ++pc) {
            sizeAt[pc] = size;
            if (!isReached[pc] || (prunes_ && isKnownNotToHaveRun(proto, pc)))
                continue;
            const vm::Instruction instruction = proto->instructionAt(pc);
            ++size;
            if (instruction.op == Opcode::Call)
                size += sizeOfCall(proto, proto->siteOf<vm::CallSite>(instruction), share);
            // The body of a generic loop is reached only by jumping back to it.
            isReached[pc + 1] = isReached[pc + 1] || instruction.op == Opcode::IterPrepare;
            for (const int32_t distance : vm::bytecode::successorsOf(instruction)) {
                isReached[pc + distance] = true;
                if (distance > 0)
                    continue;
                const size_t loop = size - sizeAt[pc + distance];
                if (options_.step == Step::Full && std::exchange(lastLatch, pc) < pc + distance &&
                    loop <= kMaxPeeledInstructions)
                    size += loop;
            }
        }
        callers_.pop_back();
        return size;
    }

    SizeEstimate result;

private:
    size_t sizeOfCall(const vm::Proto* proto, const vm::CallSite& site, double share) {
        if (!site.metSeveral())
            return site.target != nullptr ? sizeOfCallee(site.target, share * site.calls) : 0;
        size_t size = 0;
        for (const HotCallee& callee : hotCalleesOf(proto, site, share, options_))
            size += sizeOfCallee(callee.proto, share * site.calls * callee.share);
        return size;
    }

    size_t sizeOfCallee(const vm::Proto* callee, double calls) {
        if (!isInlinable(callee, inlined_, options_) || !isCalledEnough(calls, callee, options_) ||
            std::ssize(callers_) + 1 >= kMaxInlineDepth ||
            std::ranges::count(callers_, callee) >= mostRecursionOf(callee))
            return 0;
        inlined_ += callee->code.size();
        const size_t nestedBefore = result.inlined;
        const size_t size = sizeOf(callee, {0, static_cast<int32_t>(callee->code.size()) - 1}, 0,
                                   shareOf(calls, callee));
        const size_t own = size - (result.inlined - nestedBefore);
        result.inlined += own;
        result.inlinedRun += calls * static_cast<double>(own + vm::Meter::kCallWork);
        return size;
    }

    const TranslateOptions& options_;
    const bool prunes_;
    std::vector<const vm::Proto*> callers_;
    size_t inlined_ = 0;
};

} // namespace

int mostRecursionOf(const vm::Proto* proto) {
    return proto->code.size() <= kSmallRecursion && !hasLoop(proto) ? 3 : 2;
}

bool isInlinable(const vm::Proto* callee, size_t inlined, const TranslateOptions& options) {
    const size_t size = callee->code.size();
    const bool isTiny = size <= kTinyCallee;
    if (!options.inlines || dataOf(callee) == nullptr || callee->needsInterpreter ||
        inlined + size > (isTiny ? 2 * kInliningBudget : kInliningBudget))
        return false;
    return options.step == Step::Quick ? isTiny && !hasLoopOrCall(callee) : size <= kLargestCallee;
}

bool isCalledEnough(double calls, const vm::Proto* callee, const TranslateOptions& options) {
    const size_t size = callee->code.size();
    return size <= kTinyCallee ||
           calls >= static_cast<double>(options.inlineAfterCalls +
                                        options.callsPerInlinedInstruction * size);
}

double callsOf(const vm::Proto* proto, const vm::CallSite& site, const vm::Proto* callee) {
    if (!site.metSeveral())
        return site.calls;
    const vm::CallRecord record = proto->sites->callRecords->read(site);
    const auto found = std::ranges::find(record.callees, callee, &vm::Callee::proto);
    if (found == record.callees.end() || found->calls == 0)
        return site.calls;
    return static_cast<double>(site.calls) * found->calls / static_cast<double>(record.total());
}

std::vector<HotCallee> hotCalleesOf(const vm::Proto* proto, const vm::CallSite& site, double share,
                                    const TranslateOptions& options) {
    std::vector<HotCallee> hot;
    if (!options.inlinesSeveralCallees || options.step == Step::Quick)
        return hot;
    const vm::CallRecord record = proto->sites->callRecords->read(site);
    const auto total = static_cast<double>(record.total());
    double left = total;
    for (const auto [callee, calls] : record.callees) {
        if (callee == nullptr || calls == 0 || calls < kLeastShareOfCalls * left ||
            callee->code.size() > kLargestOfSeveral || !isInlinable(callee, 0, options) ||
            hasLoop(callee) || !isCalledEnough(share * site.calls * calls / total, callee, options))
            continue;
        hot.push_back({callee, calls / total});
        left -= calls;
    }
    return hot;
}

bool mostlyReturnsOne(const vm::Proto* callee) {
    for (size_t pc = 0; pc < callee->code.size(); ++pc)
        if (callee->opcodes[pc] == Opcode::Return && callee->code[pc].b == 1)
            return true;
    return false;
}

double shareOf(double calls, const vm::Proto* callee) {
    return calls / static_cast<double>(std::max<int64_t>(callee->meter().calls, 1));
}

SizeEstimate estimateSize(const vm::Proto* proto, const TranslateOptions& options) {
    const LoopNest range = options.loopEntry >= 0
                               ? *nestAround(proto, options.loopEntry)
                               : LoopNest{0, static_cast<int32_t>(proto->code.size()) - 1};
    Estimate estimate(proto, options);
    estimate.result.all = estimate.sizeOf(proto, range, std::max(options.loopEntry, 0), 1);
    return estimate.result;
}

} // namespace kalua::jit
