// Edges, merges and loops.
#include "bytecode/Effects.h"
#include "translate/Translator.h"

#include <utility>

namespace kalua::jit {

namespace {

constexpr int kMaxPeeledInstructions = 150;
constexpr size_t kMaxIrToPeel = 6000;
/// The range of a whole number that a loop keeps changing. Two of them can still be added, or one
/// multiplied by a small constant, without leaving whole numbers.
constexpr Range kCounter{-(int64_t{1} << 44), int64_t{1} << 44};

void reach(State& state, const Operand& operand) {
    if (!operand.isVirtual())
        return;
    VirtualObject& object = state.objects.at(operand.object());
    if (!std::exchange(object.isReached, true))
        for (const Operand& part : object.parts)
            reach(state, part);
}

void dropUnreachableObjects(State& state) {
    if (state.objects.empty())
        return;
    for (const Operand& operand : state.slots)
        reach(state, operand);
    for (auto entry = state.objects.begin(); entry != state.objects.end();)
        entry = std::exchange(entry->second.isReached, false) ? std::next(entry)
                                                              : state.objects.erase(entry);
}

bool hasSameOutline(const VirtualObject& a, const VirtualObject& b) {
    // A metatable's type decides how the table is allocated, so it must not become uncertain.
    return a.layout == b.layout && a.parts.size() == b.parts.size() &&
           (a.kind != vm::Kind::Table || a.parts[0].isSame(b.parts[0]));
}

using Pick = std::function<Operand(const State&)>;

/// Finds, from the place that `pick` reads, one where some edge has a virtual object and the others
/// do not have it just so. `agreed` are the objects that have been looked through already.
std::optional<Pick> findDiffering(const std::vector<Edge>& edges, const Pick& pick,
                                  std::set<uint32_t>& agreed) {
    const auto isVirtual = [&](const Edge& edge) { return pick(edge.state).isVirtual(); };
    if (std::ranges::none_of(edges, isVirtual))
        return std::nullopt;
    const Operand first = pick(edges[0].state);
    const uint32_t number = first.object();
    if (!std::ranges::all_of(edges, [&](const Edge& edge) {
            return first.isVirtual() && pick(edge.state).isSame(first) &&
                   hasSameOutline(edge.state.objects.at(number), edges[0].state.objects.at(number));
        }))
        return pick;
    if (!agreed.insert(number).second)
        return std::nullopt;
    for (size_t part = 0; part < edges[0].state.objects.at(number).parts.size(); ++part)
        if (auto inner = findDiffering(
                edges, [=](const State& from) { return from.objects.at(number).parts[part]; },
                agreed))
            return inner;
    return std::nullopt;
}

bool fits(const Operand& value, const Operand& phi) {
    const Operand both = widest(phi, value);
    return both.form == phi.form && both.types == phi.types && both.range == phi.range;
}

} // namespace

Operand Translator::Join::close() {
    backend::Builder& ir = translator.ir;
    if (arms.size() == 1) {
        ir.setBlock(arms[0].first);
        return arms[0].second;
    }
    const bool isCold =
        std::ranges::all_of(arms, [&](const auto& arm) { return ir.function()[arm.first].cold; });
    const BlockId joined = ir.function().addBlock(isCold);
    const Operand merged = translator.mergeOperands(arms, joined);
    for (const auto& [block, value] : arms) {
        ir.setBlock(block);
        ir.jump(joined);
    }
    ir.setBlock(joined);
    return merged;
}

void Translator::Attempt::require(Ssa condition, Reason reason) {
    if (speculates)
        translator.guard(condition, reason);
    else
        prefer(condition);
}

void Translator::Attempt::prefer(Ssa condition) {
    if (translator.knownTruth(condition) == true)
        return;
    if (!slow.valid())
        slow = translator.ir.newColdBlock();
    const BlockId next = translator.newBlock();
    translator.ir.branch(condition, next, slow);
    translator.ir.setBlock(next);
}

bool Translator::Attempt::enterFallback() {
    if (slow.valid())
        translator.ir.setBlock(slow);
    return slow.valid();
}

Operand Translator::Attempt::finish(const Operand& value,
                                    const std::function<Operand()>& fallback) {
    join.add(value);
    if (enterFallback())
        join.add(fallback());
    return join.close();
}

BlockId Translator::newBlock() {
    return ir.function().addBlock(ir.function()[ir.block()].cold);
}

BlockId Translator::split(Ssa condition, bool isRestCold) {
    const BlockId then = newBlock();
    const BlockId rest = isRestCold ? ir.newColdBlock() : newBlock();
    ir.branch(condition, then, rest);
    ir.setBlock(then);
    return rest;
}

void Translator::inColdBlockIf(Ssa condition, const std::function<void()>& body) {
    const BlockId cold = ir.newColdBlock();
    const BlockId after = newBlock();
    ir.branch(condition, cold, after);
    ir.setBlock(cold);
    body();
    ir.jump(after);
    ir.setBlock(after);
}

void Translator::goTo(int pc) {
    top->edges[pc].push_back({ir.block(), std::move(state)});
    state = {};
    isReachable = false;
}

void Translator::branchTo(Ssa condition, int pc) {
    if (const std::optional<bool> known = knownTruth(condition)) {
        if (*known)
            goTo(pc);
        return;
    }
    const BlockId rest = split(condition);
    top->edges[pc].push_back({ir.block(), state});
    ir.setBlock(rest);
}

void Translator::dropUnheld(State& from, int pc) const {
    const vm::RegisterSet& held = top->proto->heldAt(pc);
    const int frameSize = top->proto->frameSize;
    from.slots.resize(top->base + std::max(frameSize, open.end));
    Operand* registers = from.slots.data() + top->base;
    for (int index = 0; index < frameSize; ++index)
        if (registers[index].form != Form::None && !held.has(index) &&
            (index < open.start || index >= open.end))
            registers[index] = {};
    dropUnreachableObjects(from);
}

void Translator::mergeAt(int pc) {
    if (top->edges[pc].empty())
        return;
    if (isReachable)
        goTo(pc);
    top->pc = pc;
    startInstruction();
    for (Edge& edge : top->edges[pc])
        dropUnheld(edge.state, pc);
    merge(std::exchange(top->edges[pc], {}));
}

bool Translator::allocateDiffering(std::vector<Edge>& edges) {
    if (std::ranges::all_of(edges, [](const Edge& edge) { return edge.state.objects.empty(); }))
        return false;
    spend(edges[0].state, edges.size());
    std::set<uint32_t> agreed;
    for (size_t slot = 0; slot < edges[0].state.slots.size(); ++slot) {
        const std::optional<Pick> pick = findDiffering(
            edges, [slot](const State& from) { return from.slots[slot]; }, agreed);
        if (!pick)
            continue;
        for (Edge& edge : edges) {
            std::swap(state, edge.state);
            ir.setBlock(edge.block);
            materialize((*pick)(state));
            edge.block = ir.block();
            std::swap(state, edge.state);
        }
        return true;
    }
    return false;
}

void Translator::merge(std::vector<Edge> edges) {
    isReachable = true;
    if (edges.size() == 1) {
        ir.setBlock(edges[0].block);
        state = std::move(edges[0].state);
        return;
    }
    for (Edge& edge : edges) {
        expect(edge.state.slots.size() == edges[0].state.slots.size(),
               "edges differ in their slots");
        dropUnreachableObjects(edge.state);
    }
    while (allocateDiffering(edges)) {
    }

    const bool isCold = std::ranges::all_of(
        edges, [&](const Edge& edge) { return ir.function()[edge.block].cold; });
    const BlockId joined = ir.function().addBlock(isCold);
    std::vector<std::pair<BlockId, Operand>> arms(edges.size());
    for (size_t index = 0; index < edges.size(); ++index)
        arms[index].first = edges[index].block;

    State merged = edges[0].state;
    const auto mergeInto = [&](Operand& into, const auto& pick) {
        for (size_t index = 0; index < edges.size(); ++index)
            arms[index].second = pick(edges[index].state);
        into = mergeOperands(arms, joined, edges);
    };
    for (size_t slot = 0; slot < merged.slots.size(); ++slot)
        mergeInto(merged.slots[slot], [&](const State& from) { return from.slots[slot]; });
    for (auto& entry : merged.objects)
        for (size_t part = 0; part < entry.second.parts.size(); ++part)
            mergeInto(entry.second.parts[part],
                      [&](const State& from) { return from.objects.at(entry.first).parts[part]; });
    for (const auto& [block, unused] : arms) {
        ir.setBlock(block);
        ir.jump(joined);
    }
    ir.setBlock(joined);
    state = std::move(merged);
}

Operand Translator::mergeOperands(std::span<std::pair<BlockId, Operand>> arms, BlockId into,
                                  std::span<const Edge> edges) {
    Operand same = arms[0].second;
    Operand wide = same;
    bool agree = true;
    for (const auto& [block, value] : arms) {
        if (value.form == Form::None)
            return {};
        agree = agree && value.isSame(same);
        same.types |= value.types;
        if (same.form == Form::Whole && value.form == Form::Whole)
            same.range = same.range.with(value.range);
    }
    if (agree)
        return same;
    for (const auto& [block, value] : arms)
        wide = widest(wide, value);
    wide.ssa = ir.phi(into, machineType(wide.form));
    for (size_t index = 0; index < arms.size(); ++index) {
        auto& [block, value] = arms[index];
        // Boxing reaches a safepoint, which must describe this edge.
        if (!edges.empty() && (value.form == Form::Lanes || value.form == Form::Integer))
            state = edges[index].state;
        ir.setBlock(block);
        ir.addPhiInput(wide.ssa, convert(value, wide));
        block = ir.block();
    }
    return wide;
}

void Translator::walkLoop(int header, int last) {
    std::vector<Edge>& entries = top->edges[header];
    const auto walkBody = [&] {
        walkRange(header, last, true);
        if (isReachable)
            goTo(last + 1);
    };
    if (isReachable)
        goTo(header);
    const bool wasInTightLoop = std::exchange(top->isInTightLoop, !makesCalls(header, last));
    // A way into the middle runs the rest of the body once, and then comes to the header too.
    if (std::any_of(&top->edges[header + 1], &top->edges[last + 1],
                    [](const auto& edges) { return !edges.empty(); }))
        walkBody();
    const bool peels = !entries.empty() && isWorthPeeling(header, last);
    if (peels) {
        mergeAt(header);
        walkBody();
    }
    // The numbers let the statistics count each loop of the source once, whatever became of it.
    const BlockId head = ir.newBlock();
    ir.function()[head].isPeeled = peels;
    ir.function()[head].sourceLoop = static_cast<uint32_t>(placeKey(header) % UINT32_MAX) + 1;
    if (!entries.empty())
        walkLoopProper(header, last, head);
    top->isInTightLoop = wasInTightLoop;
}

bool Translator::makesCalls(int header, int last) const {
    for (int pc = header; pc <= last; ++pc) {
        if (instructionAt(pc).op == Opcode::Builtin)
            ++pc;
        else if (instructionAt(pc).op == Opcode::Call)
            return true;
    }
    return false;
}

// A first iteration on its own leaves its checks and loads where they dominate the rest, so that
// whatever does not change is never repeated, and gives the phis their types.
bool Translator::isWorthPeeling(int header, int last) const {
    if (!isProfiled() || !options.peelsLoops || ir.function().instructions.size() > kMaxIrToPeel)
        return false;
    size_t size = last - header;
    for (int pc = header; pc <= last; ++pc) {
        if (pc > header && top->loopEnds[pc] >= 0)
            return false;
        if (instructionAt(pc).op != Opcode::Call)
            continue;
        const auto& call = top->proto->siteOf<vm::CallSite>(instructionAt(pc));
        if (call.target == nullptr || call.builtin != vm::Builtin::None)
            continue;
        if (call.metSeveral || !isWorthInlining(call, call.target))
            return false;
        size += call.target->code.size();
    }
    return size <= kMaxPeeledInstructions;
}

vm::RegisterSet Translator::assignedIn(int header, int last) const {
    vm::RegisterSet assigned;
    for (int pc = header; pc <= last; ++pc) {
        const vm::Instruction instruction = instructionAt(pc);
        if (vm::infoOf(instruction.op).a == vm::Operand::Write)
            assigned.add(instruction.a);
        else if (vm::infoOf(instruction.op).a == vm::Operand::Special)
            assigned = vm::bytecode::unionOf(assigned,
                                             vm::bytecode::effectsOf(&top->proto->code[pc]).writes);
        if (instruction.op == Opcode::IterNext)
            assigned.add(instruction.a - 1);
    }
    return assigned;
}

Operand Translator::guessLoopValue(int header, int last, int index) {
    const Operand entry = reg(index);
    if (options.isSimplified)
        return Operand::boxed({}, types::kAny | types::kCursor);
    // What is Constant must still be given a form.
    Operand guess = entry.isConstant() && !entry.wholeRange()
                        ? Operand{entry.is(types::kNumber) ? Form::Float : Form::Boxed, entry.types}
                        : entry;
    if (const std::optional<Range> range = entry.wholeRange()) {
        const vm::Instruction latch = instructionAt(last);
        const bool isIndex = latch.op == Opcode::ForLoop && latch.a == index;
        const std::optional<Range> limit = isIndex ? reg(index + 1).wholeRange() : std::nullopt;
        const std::optional<Range> step = isIndex ? reg(index + 2).wholeRange() : std::nullopt;
        guess = Operand::whole({}, *range);
        if (limit && step)
            guess.range = step->low > 0 ? Range{range->low, std::max(range->high, limit->high)}
                                        : Range{std::min(range->low, limit->low), range->high};
    }
    if (const auto known = lessons.loopValues.find({placeKey(header), index});
        known != lessons.loopValues.end())
        guess = widest(guess, known->second);
    return guess;
}

Ssa Translator::closeLoopValue(int header, int last, int index, const Operand& phi) {
    const Operand value = reg(index);
    expect(value.form != Form::None, "a loop lost a variable on its way round");
    // The entry has a say in the form, so another lesson about that alone might change nothing.
    const bool holdsAnything = phi.form == Form::Boxed || phi.form == Form::Float;
    const bool isSettled = holdsAnything && (value.types & ~phi.types) == 0 &&
                           lessons.loopValues.contains({placeKey(header), index});
    if (options.isSimplified || isSettled || fits(value, phi))
        return convert(value, phi);

    Operand wider = widest(phi, value);
    if (wider.form == Form::Whole) {
        const bool mayGuard = isProfiled() && strikesAt(last) == 0;
        const bool isModest = Range{kCounter.low * 16, kCounter.high * 16}.contains(wider.range);
        if (mayGuard && isModest && phi.range.contains(kCounter)) {
            here.culprit = last;
            guard(holdsFor(Condition::BelowEqual, plus(wholeOf(value), kCounter.high),
                           2 * kCounter.high),
                  Reason::Range);
            return wholeOf(value);
        }
        if (kUint32.contains(wider.range))
            wider.range = kUint32;
        else if (mayGuard && isModest)
            wider.range = kCounter;
        else
            wider = Operand::number({});
    }
    Operand& lesson = lessons.loopValues[{placeKey(header), index}];
    lesson = lesson.form == Form::None ? wider : widest(lesson, wider);
    lessons.hasNews = true;
    return phi.ssa;
}

void Translator::walkLoopProper(int header, int last, BlockId head) {
    mergeAt(header);
    const vm::RegisterSet assigned = assignedIn(header, last);
    // A closure never changes, so it can stay virtual around the loop unless the body needs it.
    const bool keepsClosures =
        isProfiled() && !lessons.loopsThatNeedObjects.contains(placeKey(header));
    for (int index = 0; index < top->proto->frameSize; ++index)
        if (assigned.has(index))
            real(index);
    dropUnreachableObjects(state);
    materializeIf([&](const VirtualObject& object) {
        return !keepsClosures || object.kind != vm::Kind::Closure;
    });
    const size_t virtualClosures = state.objects.size();
    const uint32_t objectsBefore = objectCount;

    std::vector<std::pair<int, Operand>> phis;
    for (int index = 0; index < top->proto->frameSize; ++index) {
        if (!assigned.has(index) || reg(index).form == Form::None)
            continue;
        Operand phi = guessLoopValue(header, last, index);
        phi.ssa = ir.phi(head, machineType(phi.form));
        ir.addPhiInput(phi.ssa, convert(reg(index), phi));
        phis.emplace_back(index, phi);
    }
    ir.jump(head);
    ir.setBlock(head);
    top->pc = header - 1;
    for (const auto& [index, phi] : phis)
        assign(index, phi);

    young.clear();
    const unsigned allocationsBefore = allocations;
    walkRange(header, last, true);
    if (isReachable)
        goTo(last + 1);
    if (top->edges[header].empty())
        return;

    mergeAt(header);
    for (const auto& [index, phi] : phis)
        real(index);
    const auto isOlder = [&](const auto& entry) { return entry.first < objectsBefore; };
    if (static_cast<size_t>(std::ranges::count_if(state.objects, isOlder)) != virtualClosures) {
        lessons.loopsThatNeedObjects.insert(placeKey(header));
        lessons.hasNews = true;
    }
    // Boxing comes before the poll, which must know whether the loop allocates.
    for (const auto& [index, phi] : phis)
        ir.addPhiInput(phi.ssa, closeLoopValue(header, last, index, phi));
    poll(allocations != allocationsBefore);
    ir.jump(head);
    state = {};
    isReachable = false;
}

} // namespace kalua::jit
