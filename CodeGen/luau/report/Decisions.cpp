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

std::vector<std::string> fieldsOf(const vm::Shape* layout) {
    std::vector<std::string> names;
    for (uint32_t slot = 0; slot < layout->count; ++slot)
        names.emplace_back(layout->keyAt(slot).asString()->view());
    return names;
}

std::optional<Remark> explainField(const vm::Proto* proto, int pc) {
    const auto& site = proto->siteOf<vm::FieldSite>(proto->code[pc]);
    std::vector<std::vector<std::string>> layouts;
    for (const vm::Shape* shape : site.shapes)
        if (shape != nullptr && std::ranges::count(layouts, fieldsOf(shape)) == 0)
            layouts.push_back(fieldsOf(shape));
    const std::string access = vm::expressionAt(proto, pc);
    const std::string met = site.metMoreShapes
                                ? fill("more than $1", {to_string(site.shapes.size())})
                                : to_string(layouts.size());

    for (auto one = layouts.begin(); one != layouts.end(); ++one)
        for (auto other = one + 1; other != layouts.end(); ++other)
            if (std::ranges::is_permutation(*one, *other))
                return remarkAt(proto, pc, Kind::Polymorphic,
                                fill("`$1` met $2 table layouts; {$3} and {$4} differ only in "
                                     "field order",
                                     {access, met, someOf(*one), someOf(*other)}),
                                "make these tables with the same fields in the same order, best "
                                "in one constructor");
    if (!site.metMoreShapes)
        return std::nullopt;
    if (layouts.size() < 2 || proto->opcodes[pc] == Opcode::GetMethod)
        return remarkAt(proto, pc, Kind::Polymorphic,
                        fill("`$1` met $2 classes of table", {access, met}),
                        "handle each class in a loop or a function of its own");
    return remarkAt(proto, pc, Kind::Polymorphic,
                    fill("`$1` met $2 table layouts, among them {$3} and {$4}",
                         {access, met, someOf(layouts[0]), someOf(layouts[1])}),
                    "give these tables the same fields in the same order, with `false` in those "
                    "that one does not need");
}

/// How the object that instruction `pc` needed got away.
std::string escapeAt(const vm::Proto* proto, int pc) {
    if (vm::infoOf(proto->opcodes[pc]).method == vm::Metamethod::NewIndex)
        return fill("of the store to `$1`", {vm::expressionAt(proto, pc)});
    switch (proto->opcodes[pc]) {
    case Opcode::Builtin:
    case Opcode::Call: return fill("it is passed to `$1`", {vm::calleeAt(proto, pc)});

    case Opcode::GetIndex: return fill("`$1` has a computed key", {vm::expressionAt(proto, pc)});
    case Opcode::SetCell:
    case Opcode::SetUpvalueCell: return "it is stored in a captured variable";
    case Opcode::Return: return fill("`$1` returns it", {vm::nameOf(proto)});
    default: return fill("line $1 needs it", {to_string(proto->notes[pc].line)});
    }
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
                    add(isCall ? explainCall(at) : explainInstruction(at.proto, at.instruction),
                        instruction.line);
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
        const bool isClosure = vm::infoOf(op).d == vm::Wide::Function;
        add(remarkAt(
                made.origin.proto, made.origin.instruction, Kind::Allocation,
                fill("a $1 is made $2, and must be allocated because $3",
                     {isClosure ? "closure" : "table",
                      isInLoop ? "in every iteration" : "in every call",
                      op == Opcode::SharedClosure ? "`==` may compare it with the first"
                                                  : escapeAt(escape.proto, escape.instruction)}),
                isClosure ? "define the function once, outside, and pass what it captures as "
                            "arguments"
                          : "reuse one table, or keep its fields in locals"),
            made.line);
    }

    void readSpills(const std::vector<Spill>& spills) {
        std::map<int, std::vector<std::string>> byLoop;
        for (const Spill& spill : spills) {
            if (spill.loopDepth == 0 || spill.cause != Spill::Cause::Pressure ||
                spill.variable.empty())
                continue;
            std::vector<std::string>& names = byLoop[loopAround(spill.line).first];
            if (std::ranges::count(names, quoted(spill.variable)) == 0)
                names.push_back(quoted(spill.variable));
        }
        for (const auto& [line, names] : byLoop)
            if (names.size() >= kSpillsWorthRemarking)
                readBackend({.kind = Kind::Spill,
                             .line = line,
                             .message = fill("this loop has more live values than registers, so $1 "
                                             "variables go through memory: $2",
                                             {to_string(names.size()), someOf(names)}),
                             .advice = "split it into loops that each use fewer variables"});
    }

    void readBackend(const Remark& remark) {
        const Loop loop = loopAround(remark.line);
        Remark placed = remarkAt(loop.proto, -1, remark.kind, remark.message, remark.advice);
        placed.line = remark.line;
        findings.push_back({std::move(placed), Finding::Scope::Loop, loop.first, loop.last});
    }

private:
    struct Loop {
        const vm::Proto* proto;
        int first;
        int last;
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

    void add(std::optional<Remark> remark, uint32_t line) {
        if (remark)
            findings.push_back({std::move(*remark), Finding::Scope::Line, static_cast<int>(line)});
    }

    /// The innermost loop of the source whose lines include `line`; or else just that line.
    Loop loopAround(int line) {
        if (loops_.empty()) {
            std::vector<const vm::Proto*> protos{code_.proto};
            for (const Position& position : code_.inlinedCalls)
                if (position.proto->source == code_.proto->source &&
                    std::ranges::count(protos, position.proto) == 0)
                    protos.push_back(position.proto);
            for (const vm::Proto* proto : protos)
                listLoops(proto);
            std::ranges::stable_sort(loops_, {},
                                     [](const Loop& loop) { return loop.last - loop.first; });
        }
        const auto found = std::ranges::find_if(
            loops_, [&](const Loop& loop) { return loop.first <= line && line <= loop.last; });
        return found != loops_.end() ? *found : Loop{code_.proto, line, line};
    }

    void listLoops(const vm::Proto* proto) {
        for (int pc = 0; pc < std::ssize(proto->code); ++pc) {
            const int distance = proto->code[pc].d;
            if (!vm::bytecode::hasJump(proto->opcodes[pc]) || distance >= 0)
                continue;
            const auto [first, last] = std::ranges::minmax(
                proto->notes.subspan(pc + 1 + distance, -distance), {}, &vm::InstructionNote::line);
            loops_.push_back({proto, first.line, last.line});
        }
    }

    [[nodiscard]] std::optional<Remark> explainInstruction(const vm::Proto* proto, int pc) const {
        const vm::OpcodeInfo& info = vm::infoOf(proto->opcodes[pc]);
        if (info.has(vm::trait::kJoins))
            return remarkAt(proto, pc, Kind::Allocation, "a string is made each time",
                            "if it is a key or the same each time, make it once and keep it");
        if (!isProfiled() || !info.indexesRegister())
            return std::nullopt;
        if (info.d == vm::Wide::FieldSite)
            return explainField(proto, pc);
        if (info.method == vm::Metamethod::Index &&
            (proto->feedback[pc] & vm::feedback::kOutsideArray) != 0)
            return outsideArray(proto, pc);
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

    [[nodiscard]] std::optional<Remark> explainCall(const Position& at) const {
        const vm::Proto* proto = at.proto;
        const int pc = at.instruction;
        if (proto->opcodes[pc] != Opcode::Call)
            return std::nullopt;
        const std::string callee = vm::calleeAt(proto, pc);
        const auto say = [&](Kind kind, std::string_view message, std::string_view advice = "") {
            return remarkAt(proto, pc, kind, fill(message, {callee}), fill(advice, {callee}));
        };
        if (callee == "getfenv" || callee == "setfenv")
            return say(
                Kind::Fallback,
                "`$1` is a real call that nothing can be moved past, and naming it turns off "
                "the bytecode's fast builtins and shared closures in the whole file",
                "pass a table or use locals in place of the environment");

        const auto& site = proto->siteOf<vm::CallSite>(proto->code[pc]);
        if (!isProfiled() || site.target == nullptr || site.target->tier == vm::Tier::Host)
            return std::nullopt;
        if (site.metSeveral())
            return say(Kind::Polymorphic,
                       hasInlinedAt(at)
                           ? "`$1` was several different functions, and only those that are small "
                             "and often called are inlined"
                           : "`$1` was several different functions, so none is inlined",
                       "call each from a place of its own, or group the objects by class");
        if (code_.step == Step::Quick)
            return std::nullopt;
        for (Position outer = at;; outer = code_.position(outer.caller)) {
            if (outer.proto == site.target)
                return say(Kind::NotInlined, "`$1` is not inlined further, since it is recursive");
            if (outer.caller < 0)
                break;
        }
        if (const size_t size = site.target->code.size(); size > kLargestCallee)
            return say(
                Kind::NotInlined,
                fill("$1 is too large to inline: $2 bytecode instructions, and the limit is $3",
                     {"`$1`", to_string(size), to_string(kLargestCallee)}),
                "move the parts of `$1` that seldom run into a function of their own");
        if (proto->code[pc].b == vm::kMultiple ||
            (proto->code[pc].c == vm::kMultiple && proto->opcodes[pc + 1] != Opcode::Return))
            return say(Kind::NotInlined,
                       "`$1` is not inlined, and the number of its arguments or results is open",
                       "put the call, or its last argument, in parentheses to mean one value");
        return say(Kind::NotInlined,
                   "`$1` is not inlined: it was seldom called, or the caller had inlined its fill");
    }

    const NativeCode& code_;
    /// The shortest first.
    std::vector<Loop> loops_;
};

} // namespace

std::vector<Finding> findDecisions(const Translation& translation, const FunctionStats& stats) {
    if (const vm::Proto* proto = translation.code->proto; translation.code->isSimplified)
        return {{remarkAt(proto, -1, Kind::Fallback,
                          fill("`$1` would take too long to optimize, so it is compiled simply",
                               {vm::nameOf(proto)}),
                          "split it into smaller functions"),
                 Finding::Scope::Function, proto->id}};
    Reader reader(*translation.code);
    reader.readSafepoints(*translation.function);
    // What follows is left undone in quick code by design, whatever the program is like.
    if (translation.code->step == Step::Quick)
        return std::move(reader.findings);
    for (const Materialization& allocation : translation.materializations)
        reader.readAllocation(allocation);
    reader.readSpills(stats.spills);
    for (const Remark& remark : stats.remarks)
        reader.readBackend(remark);
    return std::move(reader.findings);
}

Finding notCompiled(const vm::Proto* proto, const std::string& reason) {
    return {remarkAt(proto, -1, Kind::NotCompiled,
                     fill("`$1` stays in the interpreter: $2", {vm::nameOf(proto), reason}),
                     proto->needsInterpreter ? "run it without breakpoints" : ""),
            Finding::Scope::Function, proto->id};
}

} // namespace kalua::jit
