// The remarks of one compilation.
//
// They are read from the IR that is left after optimization, not logged as the translator goes, so
// they describe the code that runs: a call that folding removed has no remark. Every call, check
// and slow path names a SafepointInfo, which leads to its bytecode instruction and that
// instruction's feedback.
#include "bytecode/Effects.h"
#include "instrument/SourceNames.h"
#include "report/Findings.h"
#include "translate/Policy.h"

#include <algorithm>
#include <map>
#include <set>

namespace kalua::jit {

namespace {

using Kind = Remark::Kind;
using std::to_string;
using vm::Opcode;

constexpr size_t kNamesShown = 4;
/// Fewer cost next to nothing, since the processor forwards a store to its load.
constexpr size_t kSpillsWorthRemarking = 4;

std::string someOf(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : std::span(names).first(std::min(names.size(), kNamesShown)))
        text.append(text.empty() ? "" : ", ").append(name);
    return names.size() > kNamesShown ? text + ", ..." : text;
}

/// Two layouts, from near where they first differ.
std::string contrast(std::vector<std::string> one, std::vector<std::string> other) {
    if (const ptrdiff_t same = std::ranges::mismatch(one, other).in1 - one.begin(); same > 1)
        for (std::vector<std::string>* names : {&one, &other})
            *names->erase(names->begin(), names->begin() + same - 1) = "...";
    return fill("{$1} and {$2}", {someOf(one), someOf(other)});
}

std::vector<std::string> fieldsOf(const vm::Shape* layout) {
    std::vector<std::string> names;
    for (uint32_t slot = 0; slot < layout->count; ++slot)
        names.emplace_back(layout->keyAt(slot).asString()->view());
    return names;
}

std::optional<Finding> explainField(const vm::Proto* proto, int pc) {
    const auto& site = proto->siteOf<vm::FieldSite>(proto->code[pc]);
    std::vector<std::vector<std::string>> layouts;
    for (const vm::Shape* shape : site.shapes)
        if (shape != nullptr && std::ranges::count(layouts, fieldsOf(shape)) == 0)
            layouts.push_back(fieldsOf(shape));
    const std::string access = vm::expressionAt(proto, pc);
    const std::string met = site.metMoreShapes
                                ? fill("more than $1", {to_string(site.shapes.size())})
                                : to_string(layouts.size());

    const auto say = [&](std::string message, std::string advice, double gain) {
        return findingAt(proto, pc, Kind::Polymorphic, std::move(message), std::move(advice), gain)
            .about(fill("layouts with $1", {site.name->view()}));
    };

    for (auto one = layouts.begin(); one != layouts.end(); ++one)
        for (auto other = one + 1; other != layouts.end(); ++other)
            if (std::ranges::is_permutation(*one, *other))
                return say(fill("`$1` met $2 table layouts; $3 differ only in field order",
                                {access, met, contrast(*one, *other)}),
                           "make these tables with the same fields in the same order, best in one "
                           "constructor",
                           gain::kOneLayout);
    if (!site.metMoreShapes)
        return std::nullopt;
    if (layouts.size() < 2 || proto->opcodes[pc] == Opcode::GetMethod)
        return say(fill("`$1` met $2 classes of table", {access, met}), "", 0);
    // One slot that all have in common is tried first, which is nearly as good as one layout.
    const bool isScattered = site.metOtherPlace && !site.metMissing && !site.metOpen;
    return say(fill("`$1` met $2 table layouts, among them $3",
                    {access, met, contrast(layouts[0], layouts[1])}),
               isScattered
                   ? fill("make `$1` the first field of each of these tables", {site.name->view()})
                   : "",
               isScattered ? gain::kOneSlot : 0);
}

/// Whether the part of a function that has ever run is small. To inline more than that costs about
/// as much compiling as it saves.
bool isMostlyUnused(const vm::Proto* proto) {
    constexpr size_t kSmall = kLargestCallee / 4;
    return dataOf(proto) != nullptr &&
           estimateSize(proto, {.mode = Mode::Profile, .inlines = false}).all <= kSmall;
}

class Reader {
public:
    explicit Reader(const NativeCode& native) : code_(native) {}

    std::vector<Finding> findings;

    void readSafepoints(const backend::Function& function) {
        using backend::Op;
        std::set<std::tuple<const vm::Proto*, int, bool>> seen;
        for (const backend::Block& block : function.blocks) {
            if (block.predecessors.empty() && &block != &function.blocks.front())
                continue;
            for (const backend::Value value : block.instructions) {
                const backend::Instruction& instruction = function[value];
                const bool isCall = instruction.op == Op::CallManaged;
                if (!instruction.isSafepoint() && instruction.op != Op::Guard)
                    continue;
                const SafepointInfo info = code_.infoOf(instruction.safepoint);
                const int32_t position = code_.sourcePositionOf(info);
                if (!isRepeated(position) || info.reason == Reason::Unvisited ||
                    info.reason == Reason::Interrupt || info.reason == Reason::LoopEnded)
                    continue;
                const Position at = code_.position(position);
                if (seen.emplace(at.proto, at.instruction, isCall).second)
                    add(isCall ? explainCall(at) : explainInstruction(at.proto, at.instruction));
            }
        }
    }

    void readAllocation(const Materialization& made) {
        const Opcode op = made.origin.proto->opcodes[made.origin.instruction];
        if (op == Opcode::NewCell || !isRepeated(made.position))
            return;
        const Position escape = code_.position(made.position);
        const bool isInLoop = made.origin.proto->notes[made.origin.instruction].loopDepth > 0;
        if (!isInLoop && made.origin.proto == code_.proto &&
            (code_.loopEntry >= 0 || !isProfiled()))
            return;
        // Each path has its own reason. The first will do, unless another shows that it is kept.
        Finding finding = explainAllocation(made, escape, isInLoop);
        const auto [known, isNew] = allocations_.try_emplace(finding.subject, findings.size());
        if (isNew)
            add(std::move(finding));
        else if (finding.gain < findings[known->second].gain)
            findings[known->second] = std::move(finding);
    }

    void readSpills(const backend::CompileResult& result) {
        std::map<Loop, std::vector<std::string>> byLoop;
        for (size_t index = 0; index < result.stats.spills.size(); ++index) {
            const Spill& spill = result.stats.spills[index];
            if (spill.loopDepth == 0 || spill.cause != Spill::Cause::Pressure ||
                spill.variable.empty())
                continue;
            std::vector<std::string>& names =
                byLoop[loopAround(code_.positionOf(result.spillOrigins[index]))];
            if (std::ranges::count(names, quoted(spill.variable)) == 0)
                names.push_back(quoted(spill.variable));
        }
        for (const auto& [loop, names] : byLoop) {
            if (names.size() < kSpillsWorthRemarking)
                continue;
            const bool splits = hasSeparateParts(loop.proto, loop.first, loop.last);
            addForLoop(findingAt(loop.proto, loop.last, Kind::Spill,
                                 fill("this loop has more live values than registers, so $1 "
                                      "variables go through memory: $2",
                                      {to_string(names.size()), someOf(names)}),
                                 splits ? "split it into loops that each use fewer variables" : "",
                                 splits ? gain::kFewerSpills : 0),
                       loop);
        }
    }

    void readBackend(const Remark& remark, backend::Origin origin) {
        const Position at = code_.positionOf(origin);
        const Loop loop = loopAround(at);
        const bool isNear =
            !remark.advice.empty() && isArrayKernel(loop.proto, loop.first, loop.last);
        addForLoop(findingAt(at.proto, at.instruction, remark.kind, remark.message,
                             isNear ? remark.advice : "", isNear ? gain::kVectorized : 0),
                   loop);
    }

private:
    struct Loop {
        const vm::Proto* proto;
        int first;
        int last;

        bool operator<(const Loop& other) const {
            return std::tie(proto->id, first, last) <
                   std::tie(other.proto->id, other.first, other.last);
        }
    };

    [[nodiscard]] bool isProfiled() const { return code_.mode == Mode::Profile; }

    /// Whether it lies in a loop, or in a function that was compiled for being called often.
    [[nodiscard]] bool isRepeated(int32_t position) const {
        if (position >= 0 && isProfiled() && code_.loopEntry < 0)
            return true;
        for (; position >= 0; position = code_.position(position).caller) {
            const Position at = code_.position(position);
            if (at.proto->tier != vm::Tier::Host && at.proto->notes[at.instruction].loopDepth > 0)
                return true;
        }
        return false;
    }

    void add(std::optional<Finding> finding) {
        if (finding)
            findings.push_back(std::move(*finding));
    }

    void addForLoop(Finding finding, const Loop& loop) {
        finding.scope = Finding::Scope::Loop;
        finding.function = loop.proto->id;
        finding.first = loop.first;
        finding.last = loop.last;
        add(std::move(finding));
    }

    /// The innermost loop around it, or around a call that it is inlined in; or else just itself.
    [[nodiscard]] Loop loopAround(const Position& innermost) const {
        for (Position at = innermost;; at = code_.position(at.caller)) {
            for (int pc = std::max(at.instruction, 0); pc < std::ssize(at.proto->code); ++pc) {
                const int header = pc + 1 + at.proto->code[pc].d;
                // The instruction before a loop prepares it.
                if (vm::bytecode::hasJump(at.proto->opcodes[pc]) && header <= pc &&
                    header <= at.instruction + 1)
                    return {at.proto, header, pc};
            }
            if (at.caller < 0)
                return {innermost.proto, innermost.instruction, innermost.instruction};
        }
    }

    [[nodiscard]] std::optional<Finding> explainInstruction(const vm::Proto* proto, int pc) const {
        const vm::OpcodeInfo& info = vm::infoOf(proto->opcodes[pc]);
        if (info.has(vm::trait::kJoins))
            return explainIdiom(proto, pc);
        if (!isProfiled() || !info.indexesRegister())
            return std::nullopt;
        if (info.d == vm::Wide::FieldSite)
            return explainField(proto, pc);
        if (info.method == vm::Metamethod::Index &&
            (proto->feedback[pc] & vm::feedback::kOutsideArray) != 0)
            return outsideArray(proto, pc, isIndexedByCounter(proto, pc));
        return std::nullopt;
    }

    [[nodiscard]] bool hasInlinedAt(const Position& call) const {
        return std::ranges::any_of(
            code_.inlinedCalls,
            [&](const Position& inlined) {
                return inlined.caller >= 0 && code_.position(inlined.caller).proto == call.proto &&
                       code_.position(inlined.caller).instruction == call.instruction;
            });
    }

    [[nodiscard]] std::optional<Finding> explainCall(const Position& at) const {
        const vm::Proto* proto = at.proto;
        const int pc = at.instruction;
        if (proto->opcodes[pc] != Opcode::Call)
            return std::nullopt;
        const std::string callee = vm::calleeAt(proto, pc);
        const auto say = [&](Kind kind, std::string_view message, std::string_view advice = "") {
            return findingAt(proto, pc, kind, fill(message, {callee}), fill(advice, {callee}),
                             advice.empty() ? 0 : gain::kInlined);
        };
        if (std::optional<Finding> idiom = explainIdiom(proto, pc))
            return idiom;

        const auto& site = proto->siteOf<vm::CallSite>(proto->code[pc]);
        if (!isProfiled() || site.target == nullptr || site.target->tier == vm::Tier::Host)
            return std::nullopt;
        if (site.metSeveral())
            return say(Kind::Polymorphic,
                       hasInlinedAt(at)
                           ? "`$1` was several different functions, and only those that are small "
                             "and often called are inlined"
                           : "`$1` was several different functions, so none is inlined");
        if (code_.step == Step::Quick)
            return std::nullopt;
        for (Position outer = at;; outer = code_.position(outer.caller)) {
            if (outer.proto == site.target)
                return say(Kind::NotInlined, "`$1` is not inlined further, since it is recursive");
            if (outer.caller < 0)
                break;
        }
        if (const size_t size = site.target->code.size(); size > kLargestCallee)
            return say(Kind::NotInlined,
                       fill("$1 is too large to inline: $2 bytecode instructions, and the limit is "
                            "$3",
                            {"`$1`", to_string(size), to_string(kLargestCallee)}),
                       isMostlyUnused(site.target) ? "move the parts of `$1` that never run here "
                                                     "into a function of their own"
                                                   : "")
                .about("callee " + to_string(site.target->id));
        if (proto->code[pc].b == vm::kMultiple ||
            (proto->code[pc].c == vm::kMultiple && proto->opcodes[pc + 1] != Opcode::Return))
            return say(Kind::NotInlined,
                       "`$1` is not inlined, and the number of its arguments or results is open");
        return say(Kind::NotInlined,
                   "`$1` is not inlined: it was seldom called, or the caller had inlined its fill");
    }

    const NativeCode& code_;
    /// By subject, their places in `findings`.
    std::map<std::string, size_t> allocations_;
};

} // namespace

std::vector<Finding> findDecisions(const Compiled& compiled) {
    const Translation& translation = compiled.translation;
    if (const vm::Proto* proto = translation.code->proto; translation.code->isSimplified)
        return {{remarkAt(proto, -1, Kind::Fallback,
                          fill("`$1` would take too long to optimize, so it is compiled simply",
                               {vm::nameOf(proto)}),
                          "split it into smaller functions"),
                 gain::kOptimized, Finding::Scope::Function, proto->id}};
    Reader reader(*translation.code);
    reader.readSafepoints(*translation.function);
    // What follows is left undone in quick code by design, whatever the program is like.
    if (translation.code->step == Step::Quick)
        return std::move(reader.findings);
    for (const Materialization& allocation : translation.materializations)
        reader.readAllocation(allocation);
    const backend::CompileResult& result = compiled.result;
    reader.readSpills(result);
    for (size_t index = 0; index < result.stats.remarks.size(); ++index)
        reader.readBackend(result.stats.remarks[index], result.remarkOrigins[index]);
    return std::move(reader.findings);
}

Finding notCompiled(const vm::Proto* proto, const std::string& reason) {
    return {remarkAt(proto, -1, Kind::NotCompiled,
                     fill("`$1` stays in the interpreter: $2", {vm::nameOf(proto), reason}),
                     proto->needsInterpreter ? "run it without breakpoints" : ""),
            0, Finding::Scope::Function, proto->id};
}

} // namespace kalua::jit
