// The entry of a function, the walk over its instructions, and the simplest of those.
#include "translate/Translator.h"

#include "bytecode/Effects.h"
#include "engine/Helpers.h"
#include "instrument/Instrumentation.h"
#include "runtime/Loops.h"

#include <cmath>

namespace kalua::jit {

namespace {

/// New feedback usually explains an exit, so an instruction may be wrong this often.
constexpr int kMaxStrikes = 3;
/// After this many versions, code that never ran is compiled rather than left out.
constexpr unsigned kMaxPrunedVersions = 3;
constexpr int kUseLookahead = 12;

/// The budget of a translation: this much, and more for each bytecode instruction. An ordinary
/// function takes about 50 for each instruction of each walk.
constexpr ptrdiff_t kBaseWork = 3'000'000;
constexpr ptrdiff_t kWorkPerInstruction = 1'000;
constexpr ptrdiff_t kWorkPerVisit = 16;
/// The most that the passes are given, since not all of them take linear time.
constexpr size_t kMaxIr = 150'000;
constexpr size_t kMaxStateValues = 1'000'000;

bool takesNumbers(Opcode op) {
    switch (op) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Div:
    case Opcode::FloorDiv:
    case Opcode::Mod:
    case Opcode::Pow:
    case Opcode::AddK:
    case Opcode::SubK:
    case Opcode::MulK:
    case Opcode::DivK:
    case Opcode::FloorDivK:
    case Opcode::ModK:
    case Opcode::PowK:
    case Opcode::KAdd:
    case Opcode::KSub:
    case Opcode::KMul:
    case Opcode::KDiv:
    case Opcode::Negate:
    case Opcode::JumpLt:
    case Opcode::JumpNotLt:
    case Opcode::JumpLe:
    case Opcode::JumpNotLe:
    case Opcode::JumpLtK:
    case Opcode::JumpNotLtK:
    case Opcode::JumpLeK:
    case Opcode::JumpNotLeK:
    case Opcode::JumpGtK:
    case Opcode::JumpNotGtK:
    case Opcode::JumpGeK:
    case Opcode::JumpNotGeK: return true;
    default: return false;
    }
}

Types typesOf(vm::TypeHint hint) {
    switch (hint) {
    case vm::TypeHint::Number: return types::kNumber;
    case vm::TypeHint::Vector: return types::kVector;
    case vm::TypeHint::String: return types::kString;
    case vm::TypeHint::Table: return types::kTable;
    case vm::TypeHint::Buffer: return types::kBuffer;
    default: return types::kAny;
    }
}

Translation translateWithinBudget(lua_State* L, vm::Proto* proto, const TranslateOptions& options) {
    Lessons lessons;
    lessons.work = kBaseWork + kWorkPerInstruction * std::ssize(proto->code);
    for (;;) {
        Translation translation;
        translation.function = std::make_unique<backend::Function>(
            std::string(proto->name != nullptr ? proto->name->view() : ""),
            backend::Convention::Managed,
            std::vector{Type::Ref, options.loopEntry >= 0 ? Type::I64 : Type::I32}, Type::Tagged);
        translation.code = std::make_unique<NativeCode>();
        translation.code->proto = proto;
        translation.code->mode = options.mode;
        translation.code->loopEntry = options.loopEntry;
        translation.code->isSimplified = options.isSimplified;
        lessons.hasNews = false;
        Translator(L, translation, options, lessons).run();
        if (!lessons.hasNews)
            return translation;
        expect(!options.isSimplified, "a simplified translation had to start over");
    }
}

} // namespace

bool isLasting(vm::Value value) {
    if (value.isFunction())
        return value.asClosure()->isHost() ? value.asClosure()->upvalueCount == 0
                                           : value.asClosure()->proto->closuresMade <= 1;
    // A class is rebuilt when its methods are.
    for (int depth = 0; value.isTable() && depth < kMaxInlineDepth; ++depth) {
        const vm::Table* table = value.asTable();
        for (const vm::Value field : std::span(table->slots, table->shape->count))
            if (field.isFunction() && !field.asClosure()->isHost())
                return isLasting(field);
        value = table->shape->inherits;
    }
    return true;
}

Translation translate(lua_State* L, vm::Proto* proto, const TranslateOptions& options) {
    TranslateOptions simple = options;
    simple.mode = Mode::Static;
    simple.isSimplified = true;
    simple.removesAllocations = false;
    if (options.isSimplified)
        return translateWithinBudget(L, proto, simple);
    try {
        return translateWithinBudget(L, proto, options);
    } catch (const OverBudget&) {
        return translateWithinBudget(L, proto, simple);
    }
}

Translator::Translator(lua_State* thread, Translation& output, const TranslateOptions& wanted,
                       Lessons& known)
    : Emitter(*output.function, *output.code), L(thread), global(*thread->global), result(output),
      options(wanted), lessons(known) {}

void Translator::run() {
    Activation activation{.proto = code.proto, .pc = std::max(options.loopEntry, 0)};
    top = &activation;
    state.slots.resize(vm::kFrameHeader + code.proto->frameSize);
    ir.setLine(code.proto->line);
    if (options.loopEntry >= 0)
        enterLoop();
    else
        enterFunction();
    code.closureSlots = static_cast<int32_t>(ir.function().reservedBytes / kSlotBytes);

    const FunctionData* data = dataOf(code.proto);
    if (isProfiled() && options.closure != nullptr && code.proto->closuresMade == 1 &&
        !code.proto->captures.empty() && !data->hasOtherClosures) {
        guard(equal(closure().ssa, reference(options.closure)), Reason::Closure);
        closure() = Operand::constant(vm::Value::of(options.closure));
    }
    walk(activation, activation.pc);
    expect(!isReachable, "control ran past the end of the function");
    top = nullptr;
}

Ssa Translator::enterCompactly() {
    const backend::CallSite unfinished{.id = code.add(Site{.position = -1})};
    if (!code.proto->isVararg)
        return ir.callRoutine(Type::Ref, offsetOf(Routine::Enter),
                              {ir.parameter(0), ir.parameter(1)}, unfinished);
    countCalls(-1);
    return ir.callRuntime(Type::Ref, ir.address(hotEntryOf(Helper::EnterAndPoll)),
                          std::array{ir.context(), ir.parameter(1)}, unfinished);
}

Ssa Translator::enterInLine() {
    const vm::Proto* proto = code.proto;
    const backend::CallSite unfinished{.id = code.add(Site{.position = -1})};
    ir.function().stackCheck = unfinished.id;
    const Ssa arguments = ir.parameter(1);
    const Ssa callsLeft =
        plus(load(Type::I32, ir.context(), offset::kCallsLeft, alias::kThread), -1);
    store(ir.context(), offset::kCallsLeft, alias::kThread, callsLeft);
    if (proto->isVararg) {
        // Nothing may be live here: a spill would overwrite the extra arguments.
        ir.callRuntime(Type::Void, ir.address(hotEntryOf(Helper::EnterFrame)),
                       std::array{ir.context(), arguments}, unfinished);
        return pointerOf(Operand::boxed(load(Type::Tagged, ir.frame(),
                                             vm::kClosureSlot * kSlotBytes, alias::kStack)),
                         types::kFunction);
    }
    // Optional arguments are common enough to be worth the code.
    const BlockId counted = ir.newBlock();
    for (int index = proto->parameterCount; index-- > 0;) {
        const BlockId missing = ir.newColdBlock();
        ir.branch(holdsFor(Condition::LessEqual, arguments, index), missing, counted);
        ir.setBlock(missing);
        store(ir.frame(), index * kSlotBytes, alias::kStack, tagged(vm::Value::nil()));
    }
    ir.jump(counted);
    ir.setBlock(counted);
    inColdBlockIf(holdsFor(Condition::Less, callsLeft, kMaxInlineDepth), [&] {
        postOperands({widen(arguments)});
        ir.coldCall(offsetOf(Helper::EnterFrame), unfinished);
    });
    return ir.parameter(0);
}

void Translator::enterFunction() {
    const vm::Proto* proto = code.proto;
    ir.function().reservedBytes = proto->parameterCount * kSlotBytes;
    closure() = Operand::pointer(isProfiled() ? enterInLine() : enterCompactly(), types::kFunction);
    startInstruction();
    for (int index = 0; index < proto->parameterCount; ++index)
        reg(index) = Operand::boxed(ir.frameSlot(Type::Tagged, index * kSlotBytes));
    if (isProfiled())
        poll(true);

    Attempt attempt(*this, true);
    for (int index = 0; index < proto->parameterCount && !isProfiled() && mayGuess(); ++index) {
        const Types hinted = typesOf(proto->parameterHints[index]);
        if (hinted == types::kNumber)
            requireNumber(attempt, Operand(reg(index)));
        else if (hinted != types::kAny)
            requirePointer(attempt, Operand(reg(index)), hinted);
    }
}

void Translator::enterLoop() {
    const vm::Proto* proto = code.proto;
    ir.function().reservedBytes = proto->frameSize * kSlotBytes;
    // The prologue has replaced the frame's return address with that of this entry.
    store(ir.frame(), vm::kReturnSlot * kSlotBytes, alias::kStack, ir.parameter(1));
    closure() = Operand::pointer(ir.parameter(0), types::kFunction);
    const vm::RegisterSet& held = proto->heldAt(top->pc);
    held.forEach([&](int index) {
        reg(index) = Operand::boxed(ir.frameSlot(Type::Tagged, index * kSlotBytes));
    });
    if (!mayGuess())
        return;

    vm::RegisterSet loopState;
    int last = top->pc;
    for (int pc = top->pc; pc < std::ssize(proto->code); ++pc) {
        const vm::Instruction instruction = instructionAt(pc);
        if (!vm::bytecode::hasJump(instruction.op) || pc + 1 + instruction.d > top->pc)
            continue;
        last = pc;
        const auto pin = [&](int index) {
            guard(equal(bitsOf(reg(index)), tagged(options.registers[index])), Reason::Constant);
            reg(index) = Operand::constant(options.registers[index]);
        };
        const int a = instruction.a;
        // A loop that never comes round again from here has no state left.
        const auto isHeldFrom = [&](int first) {
            return held.has(first) && held.has(first + 1) && held.has(first + 2);
        };
        if (instruction.op == Opcode::ForLoop && isHeldFrom(a)) {
            reg(a).types = reg(a + 1).types = reg(a + 2).types = types::kNumber;
            if (std::fabs(options.registers[a + 2].asNumber()) == 1)
                pin(a + 2);
            const auto isWhole = [&](int index) {
                return Operand::constant(options.registers[index]).wholeRange().has_value();
            };
            narrowNumericLoop(
                a, isWhole(a) && isWhole(a + 2) &&
                       (reg(a + 2).isConstant() || options.registers[a + 2].asNumber() > 0));
            loopState = vm::bytecode::unionOf(loopState, vm::bytecode::registerRange(a, a + 3));
        } else if (instruction.op == Opcode::IterNext && isHeldFrom(a - 3) &&
                   options.registers[a - 3].isFalsy()) {
            pin(a - 3);
            reg(a - 2).types = types::kTable;
            reg(a - 1).types = types::kCursor;
            loopState = vm::bytecode::unionOf(loopState, vm::bytecode::registerRange(a - 3, a));
        }
    }
    // A variable that the enclosing loops assign has met other values than the one it has now.
    int first = top->pc;
    if (last != top->pc || vm::bytecode::hasJump(instructionAt(last).op))
        first = std::min(first, last + 1 + instructionAt(last).d);
    const vm::RegisterSet assigned = assignedIn(first, last);
    vm::bytecode::without(held, loopState).forEach([&](int index) {
        speculateOnEntry(index, options.registers[index], assigned.has(index));
    });
}

void Translator::speculateOnEntry(int index, vm::Value now, bool isAssigned) {
    const Operand operand = reg(index);
    const std::optional<Range> whole = Operand::constant(now).wholeRange();
    const bool isClass =
        now.isTable() && (now.asTable()->flags & (vm::flag::kMetatable | vm::flag::kWatched)) != 0;
    if (!isAssigned && (now.isFunction() || isClass) && isLasting(now)) {
        guard(equal(operand.ssa, tagged(now)), Reason::Constant);
        reg(index) = Operand::constant(now);
    } else if (now.isNumber() && !std::isnan(now.asNumber())) {
        Attempt attempt(*this, true);
        requireNumber(attempt, operand);
        if (whole && kInt32.contains(*whole) && top->proto->closuresMade == 1 &&
            top->proto->isVararg)
            reg(index) = guardInt32(reg(index));
    }
}

void Translator::walk(Activation& activation, int entry) {
    const int size = static_cast<int>(activation.proto->code.size());
    activation.edges.resize(size + 1);
    activation.loopEnds.assign(size, -1);
    for (int pc = 0; pc < size; ++pc) {
        const vm::Instruction instruction = instructionAt(pc);
        if (vm::bytecode::hasJump(instruction.op) && instruction.d < 0)
            activation.loopEnds[pc + 1 + instruction.d] = pc;
    }
    if (entry != 0)
        goTo(entry);
    walkRange(0, size - 1, false);
}

void Translator::walkRange(int first, int last, bool isLoopBody) {
    for (int pc = first; pc <= last; ++pc) {
        if (!isLoopBody || pc != first) {
            if (const int end = top->loopEnds[pc]; end >= 0) {
                walkLoop(pc, end);
                pc = end;
                continue;
            }
            mergeAt(pc);
        }
        if (!isReachable)
            continue;
        top->pc = pc;
        translateInstruction();
        pc = top->pc; // some take the next one along
    }
}

vm::Instruction Translator::instructionAt(int pc) const {
    vm::Instruction instruction = top->proto->code[pc];
    instruction.op = top->proto->opcodes[pc];
    return instruction;
}

uint64_t Translator::placeKey(int pc) const {
    constexpr uint64_t multiplier = 0x9E37'79B9'7F4A'7C15;
    return top->path * multiplier + static_cast<uint64_t>(pc);
}

int Translator::strikesAt(int pc) const {
    const FunctionData* data = dataOf(top->proto);
    return data != nullptr && !data->strikes.empty() ? data->strikes[pc] : 0;
}

bool Translator::speculates() const {
    return isProfiled() && !open.isDynamic() && strikesAt(top->pc) < kMaxStrikes;
}

bool Translator::mayGuess() const {
    return !open.isDynamic() && strikesAt(top->pc) == 0;
}

bool Translator::leaveIfUnvisited(bool wasVisited) {
    if (wasVisited || !isProfiled() || !mayGuess() ||
        dataOf(code.proto)->discards >= kMaxPrunedVersions)
        return false;
    leave(Reason::Unvisited);
    return true;
}

Operand& Translator::reg(int index) {
    const size_t slot = top->base + index;
    if (slot >= state.slots.size())
        state.slots.resize(slot + 1);
    return state.slots[slot];
}

void Translator::assign(int index, const Operand& value) {
    const Operand copy = value; // `reg` may move the slots
    reg(index) = copy;
    if (!options.namesVariables || !copy.ssa.valid())
        return;
    const auto next = static_cast<uint32_t>(top->pc + 1);
    // A local's scope may start a few instructions after its value is made.
    for (const vm::LocalVariable& local : top->proto->locals) {
        if (local.reg == index && local.end > next && local.begin <= next + 1) {
            auto [known, isNew] = variableNames.try_emplace(local.name);
            if (isNew)
                known->second = ir.function().addName(local.name->view());
            ir.setVariable(copy.ssa, known->second);
            return;
        }
    }
}

Operand Translator::real(int index) {
    return materialize(Operand(reg(index)));
}

void Translator::learn(const Operand& before, const Operand& after) {
    const Operand old = before;
    const auto replaceIn = [&](std::vector<Operand>& operands) {
        for (Operand& operand : operands)
            if (operand.isSame(old))
                operand = after;
    };
    replaceIn(state.slots);
    for (auto& [number, object] : state.objects)
        replaceIn(object.parts);
}

Operand Translator::loadValue(const backend::Memory& memory) {
    const int target = current().a;
    const int last = std::min<int>(top->pc + kUseLookahead, std::ssize(top->proto->code) - 1);
    bool isFloat = top->proto->notes[top->pc].result == vm::TypeHint::Number;
    for (int pc = top->pc + 1; pc <= last && current().op != Opcode::GetMethod; ++pc) {
        const vm::Instruction next = instructionAt(pc);
        const vm::OpcodeInfo& info = vm::infoOf(next.op);
        const auto reads = [&](vm::Operand role, int index) {
            return role == vm::Operand::Read && index == target;
        };
        const bool isKey =
            reads(info.c, next.c) && (next.op == Opcode::GetIndex || next.op == Opcode::SetIndex);
        if (reads(info.a, next.a) || reads(info.b, next.b) || reads(info.c, next.c)) {
            const uint8_t met = isProfiled() ? top->proto->feedback[pc] : 0;
            constexpr uint8_t noNumber =
                vm::feedback::kVector | vm::feedback::kString | vm::feedback::kOtherType;
            isFloat = (takesNumbers(next.op) || isKey) && (met & noNumber) == 0 &&
                      top->proto->notes[pc].result !=
                          (isKey ? vm::TypeHint::Boolean : vm::TypeHint::Vector);
            break;
        }
        if (info.a == vm::Operand::Special || (info.a == vm::Operand::Write && next.a == target))
            break;
    }
    return {isFloat ? Form::Float : Form::Boxed, types::kAny,
            ir.load(isFloat ? Type::F64 : Type::Tagged, memory)};
}

Operand Translator::upvalue(int index) {
    const Operand self = closure();
    if (self.isVirtual())
        return state.objects.at(self.object()).parts[index + 1];
    // The host can replace a value that was captured, but not a cell.
    const bool isCell = top->proto->captures[index].isCell;
    if (vm::Closure* known = self.constantClosure(); known != nullptr && (isCell || mayGuess())) {
        if (!isCell)
            assume(Assumption::captureOf(known, index));
        return Operand::constant(known->upvalues()[index]);
    }
    const auto place = static_cast<int32_t>(sizeof(vm::Closure) + index * sizeof(vm::Value));
    const Ssa pointer = pointerOf(self, types::kFunction);
    return isCell ? Operand::boxed(fixed(Type::Tagged, pointer, place), types::kCell)
                  : loadValue({pointer, place, alias::kSettled});
}

Operand Translator::loadCell(const Operand& cell) {
    if (cell.isVirtual())
        return state.objects.at(cell.object()).parts[0];
    return loadValue({pointerOf(cell, types::kCell), offset::kCellValue, alias::kCells});
}

void Translator::storeCell(const Operand& cell, Operand value) {
    if (cell.isVirtual() && storeInObject(cell, 0, value))
        return;
    value = materialize(value);
    const Ssa home = pointerOf(materialize(cell), types::kCell);
    storeValue({home, offset::kCellValue, alias::kCells}, home, value, storable(value));
}

void Translator::startInstruction() {
    here = {.firstValue = ir.function().instructions.size()};
}

void Translator::spend(const State& of, size_t visits) {
    size_t size = kWorkPerVisit + of.slots.size();
    for (const auto& [number, object] : of.objects)
        size += object.parts.size();
    lessons.work -= static_cast<ptrdiff_t>(size * visits);
    const bool isTooLarge =
        ir.function().instructions.size() > kMaxIr || stateValues > kMaxStateValues;
    if (lessons.work < 0 || (isTooLarge && !options.isSimplified))
        throw OverBudget{};
}

void Translator::translateInstruction() {
    using enum vm::Metamethod;
    const vm::Instruction now = current();
    startInstruction();
    dropUnheld(state, top->pc);
    spend(state);
    // A helper may have left for the interpreter for want of these.
    if (strikesAt(top->pc) > 0 && !open.isDynamic())
        materializeCallees();
    // What is inlined from another chunk keeps the line of its call.
    if (top->proto->source == code.proto->source)
        ir.setLine(top->proto->notes[top->pc].line);
    const auto k = [&] { return Operand::constant(site<vm::Value>()); };
    const auto comparedK = [&] {
        return Operand::constant(top->proto->constants[now.comparedConstant()]);
    };

    switch (now.op) {
    case Opcode::Move: setResult(reg(now.b)); break;
    case Opcode::LoadNil: setResult(Operand::nil()); break;
    case Opcode::LoadBool: setResult(Operand::constant(vm::Value::boolean(now.b != 0))); break;
    case Opcode::LoadK: setResult(k()); break;
    case Opcode::GetGlobal: getGlobal(); break;
    case Opcode::SetGlobal: setGlobal(); break;
    case Opcode::GetImport: getImport(); break;
    case Opcode::GetUpvalue: setResult(upvalue(now.b)); break;
    case Opcode::GetUpvalueCell: setResult(loadCell(upvalue(now.b))); break;
    case Opcode::SetUpvalueCell: storeCell(upvalue(now.b), reg(now.a)); break;
    case Opcode::NewCell:
        setResult(addObject({.kind = vm::Kind::Cell, .parts = {reg(now.b)}}));
        break;
    case Opcode::GetCell: setResult(loadCell(reg(now.b))); break;
    case Opcode::SetCell: storeCell(Operand(reg(now.b)), reg(now.a)); break;
    case Opcode::GetField: getField(reg(now.b), false); break;
    case Opcode::GetMethod: getField(reg(now.b), true); break;
    case Opcode::SetField: setField(reg(now.b)); break;
    case Opcode::GetIndex: getIndex(real(now.c)); break;
    case Opcode::SetIndex: setIndex(real(now.c)); break;
    case Opcode::GetIndexN: getIndex(Operand::constant(now.d)); break;
    case Opcode::SetIndexN: setIndex(Operand::constant(now.d)); break;
    case Opcode::NewRecord:
    case Opcode::NewArray: construct(); break;
    case Opcode::SetList: setList(); break;
    case Opcode::Closure:
    case Opcode::SharedClosure: makeClosure(); break;

    case Opcode::Add: arithmetic(Add, reg(now.b), reg(now.c)); break;
    case Opcode::Sub: arithmetic(Sub, reg(now.b), reg(now.c)); break;
    case Opcode::Mul: arithmetic(Mul, reg(now.b), reg(now.c)); break;
    case Opcode::Div: arithmetic(Div, reg(now.b), reg(now.c)); break;
    case Opcode::FloorDiv: arithmetic(FloorDiv, reg(now.b), reg(now.c)); break;
    case Opcode::Mod: arithmetic(Mod, reg(now.b), reg(now.c)); break;
    case Opcode::Pow: arithmetic(Pow, reg(now.b), reg(now.c)); break;
    case Opcode::AddK: arithmetic(Add, reg(now.b), k()); break;
    case Opcode::SubK: arithmetic(Sub, reg(now.b), k()); break;
    case Opcode::MulK: arithmetic(Mul, reg(now.b), k()); break;
    case Opcode::DivK: arithmetic(Div, reg(now.b), k()); break;
    case Opcode::FloorDivK: arithmetic(FloorDiv, reg(now.b), k()); break;
    case Opcode::ModK: arithmetic(Mod, reg(now.b), k()); break;
    case Opcode::PowK: arithmetic(Pow, reg(now.b), k(), true); break;
    case Opcode::KAdd: arithmetic(Add, k(), reg(now.b)); break;
    case Opcode::KSub: arithmetic(Sub, k(), reg(now.b)); break;
    case Opcode::KMul: arithmetic(Mul, k(), reg(now.b)); break;
    case Opcode::KDiv: arithmetic(Div, k(), reg(now.b)); break;
    case Opcode::Negate: arithmetic(Negate, reg(now.b), reg(now.b)); break;
    case Opcode::Not: setResult(booleanOf(hasType(reg(now.b), types::kFalsy))); break;
    case Opcode::Length: length(); break;
    case Opcode::Concat: concatenate(Helper::Concatenate); break;
    case Opcode::Interpolate: concatenate(Helper::Interpolate); break;

    case Opcode::Jump:
    case Opcode::Loop: goTo(jumpTarget()); break;
    case Opcode::JumpIf:
        branchTo(opposite(hasType(reg(now.a), types::kFalsy)), jumpTarget());
        break;
    case Opcode::JumpIfNot: branchTo(hasType(reg(now.a), types::kFalsy), jumpTarget()); break;
    case Opcode::JumpEq: compareEqual(reg(now.a), reg(now.b), true); break;
    case Opcode::JumpNotEq: compareEqual(reg(now.a), reg(now.b), false); break;
    case Opcode::JumpEqK: compareEqual(reg(now.a), comparedK(), true); break;
    case Opcode::JumpNotEqK: compareEqual(reg(now.a), comparedK(), false); break;
    case Opcode::JumpLt: compareOrder(Lt, reg(now.a), reg(now.b), true); break;
    case Opcode::JumpNotLt: compareOrder(Lt, reg(now.a), reg(now.b), false); break;
    case Opcode::JumpLe: compareOrder(Le, reg(now.a), reg(now.b), true); break;
    case Opcode::JumpNotLe: compareOrder(Le, reg(now.a), reg(now.b), false); break;
    case Opcode::JumpLtK: compareOrder(Lt, reg(now.a), comparedK(), true); break;
    case Opcode::JumpNotLtK: compareOrder(Lt, reg(now.a), comparedK(), false); break;
    case Opcode::JumpLeK: compareOrder(Le, reg(now.a), comparedK(), true); break;
    case Opcode::JumpNotLeK: compareOrder(Le, reg(now.a), comparedK(), false); break;
    case Opcode::JumpGtK: compareOrder(Lt, comparedK(), reg(now.a), true); break;
    case Opcode::JumpNotGtK: compareOrder(Lt, comparedK(), reg(now.a), false); break;
    case Opcode::JumpGeK: compareOrder(Le, comparedK(), reg(now.a), true); break;
    case Opcode::JumpNotGeK: compareOrder(Le, comparedK(), reg(now.a), false); break;

    case Opcode::ForPrepare: prepareNumericLoop(); break;
    case Opcode::ForLoop: stepNumericLoop(); break;
    case Opcode::IterPrepare: prepareIteration(); break;
    case Opcode::IterNext: stepIteration(); break;
    case Opcode::IterCheck:
        assign(now.a - 1, reg(now.a));
        branchTo(opposite(hasType(reg(now.a), types::kNil)), jumpTarget());
        break;
    case Opcode::Builtin: builtinPrefix(); break;
    case Opcode::Call: call(); break;
    case Opcode::Return: returnValues(); break;
    case Opcode::Vararg: vararg(); break;
    case Opcode::Count:
    case Opcode::CountString: {
        const Ssa counter = ir.address(&global.instrumentation->counter(now.d));
        const Ssa step =
            now.op == Opcode::Count ? word(1) : widen(hasType(reg(now.a), types::kString));
        store(counter, 0, alias::kThread, add(load(Type::I64, counter, 0, alias::kThread), step));
        break;
    }
    case Opcode::Coverage:
    case Opcode::Breakpoint: break; // a function that needs either is never run natively
    }
    if (!isReachable)
        open = {};
}

} // namespace kalua::jit
