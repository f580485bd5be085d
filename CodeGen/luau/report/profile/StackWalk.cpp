#include "report/profile/StackWalk.h"

#include "engine/Engine.h"
#include "machine/Isa.h"

#include <algorithm>

namespace kalua::jit {

using vm::Link;
using vm::Value;
using Tier = SampledFrame::Tier;

namespace {

template <typename Entry, size_t size>
Entry& entryFor(std::array<Entry, size>& cache, const void* address) {
    const auto bits = reinterpret_cast<uintptr_t>(address);
    return cache[(bits ^ bits >> 4 ^ bits >> 12) % size];
}

const void* returnAddressOf(const Value* base) {
    return reinterpret_cast<const void*>(base[vm::kReturnSlot].bits);
}

/// A return address, or a pc, is just past the instruction that it stands for.
const void* before(const void* address) {
    return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) - 1);
}

backend::Stretch stretchAt(const NativeCode& code, const void* address) {
    const auto offset =
        static_cast<uint32_t>(static_cast<const uint8_t*>(address) - code.installed.start());
    const auto next =
        std::ranges::upper_bound(code.stretches, offset, {}, &backend::Stretch::offset);
    return next != code.stretches.begin() ? *std::prev(next) : backend::Stretch{};
}

/// A stale word may point into a free cell, which a sanitizer has poisoned.
__attribute__((no_sanitize("address"))) const vm::Proto* protoIfClosure(const vm::Closure* cell) {
    return cell->kind == vm::Kind::Closure ? cell->proto : nullptr;
}

} // namespace

StackWalk::StackWalk(const vm::Global& global, Functions& functions)
    : global_(global), functions_(functions),
      frameRegister_(backend::describe(kHostTarget, Cpu::Baseline).frame) {}

StackWalk::Result StackWalk::walk(const Interruption& at, std::span<SampledFrame> room) {
    ++walks_;
    room_ = room.first(room.size() - 1);
    count_ = 0;
    thread_ = global_.running;
    bool isInNativeCode = false;
    bool isWhole = !global_.observation.isUnsettled;
    if (thread_ != nullptr && isWhole) {
        const std::optional<Step> native = startInNativeCode(at);
        isInNativeCode = native.has_value();
        isWhole = walkThread(native ? native : startFromThread(at));
        while (isWhole && (thread_ = thread_->outer) != nullptr)
            isWhole = walkThread(startFromThread({}));
    }
    if (!isWhole)
        room[count_++] = {};
    return {room.first(count_), isInNativeCode};
}

bool StackWalk::walkThread(std::optional<Step> step) {
    while (step && step->base != vm::bottomBase(thread_) && count_ < room_.size())
        step = toCaller(*step);
    return step && step->base == vm::bottomBase(thread_) && count_ < room_.size();
}

std::optional<StackWalk::Step> StackWalk::startInNativeCode(const Interruption& at) {
    const auto* frame = reinterpret_cast<const Value*>(at.registers[frameRegister_]);
    const NativeCode* code = codeAt(at.pc);
    // Routines have no frame, and stubs and prologues have yet to put their return address away.
    if (code != nullptr ? at.pc == code->installed.start()
                        : global_.jit != nullptr && Engine::of(global_).shared().holds(at.pc)) {
        const std::optional<Step> caller = atReturn(frame, at.returnAddress);
        return caller ? caller : calledOutFrom(frame, at.returnAddress);
    }
    if (code == nullptr)
        return std::nullopt;
    const backend::Stretch stretch = stretchAt(*code, at.pc);
    return inNativeCode(frame - stretch.frameShift / sizeof(Value), *code,
                        code->positionOf(stretch.origin));
}

std::optional<StackWalk::Step> StackWalk::startFromThread(const Interruption& at) {
    const Value* base = thread_->base - thread_->hiddenSlots;
    const vm::Closure* closure = closureOf(base);
    if (closure == nullptr && isFrame(base) && base != vm::bottomBase(thread_))
        return Step{base}; // its results have taken the place of its closure
    if (closure == nullptr || closure->proto == &global_.hostProto)
        return byClosure(base);

    const vm::Proto* proto = closure->proto;
    if (const NativeCode* code = codeAt(before(thread_->returnAddress));
        thread_->pc == nullptr && code != nullptr && code->proto == proto)
        return calledOutFrom(base, thread_->returnAddress);
    // The interpreter keeps its pc in a register, and stores it only for a slow path.
    const auto first = reinterpret_cast<uintptr_t>(proto->code.data());
    for (const uintptr_t word : at.registers)
        if (word - first - 1 < proto->code.size_bytes() &&
            (word - first) % sizeof(vm::Instruction) == 0)
            return interpreted(base, proto, reinterpret_cast<const void*>(word));
    return interpreted(base, proto, thread_->pc);
}

std::optional<StackWalk::Step> StackWalk::toCaller(const Step& callee) {
    const Value* start = callee.base;
    // Native callers write no link, so one that is left from earlier must not pass for a move.
    if (const Link moved = Link::of(start);
        moved.caller() == Link::Caller::Vararg && isFrame(start - moved.distance()) &&
        (callee.proto == nullptr ? closureOf(start) == nullptr : callee.proto->isVararg))
        start -= moved.distance();
    const Link link = Link::of(start);
    if (callee.code != nullptr ? returnAddressOf(start) != global_.jit->returnPoint
                               : link.caller() == Link::Caller::Native)
        return atReturn(start, returnAddressOf(start));

    if (link.caller() == Link::Caller::Interpreter) {
        const vm::Proto* proto = functions_.around(before(link.pc()));
        if (proto == nullptr || (reinterpret_cast<uintptr_t>(link.pc()) -
                                 reinterpret_cast<uintptr_t>(proto->code.data())) %
                                        sizeof(vm::Instruction) !=
                                    0)
            return std::nullopt;
        return interpreted(start + vm::kClosureSlot - link.pc()[-1].a, proto, link.pc());
    }
    if (link.distance() == 0)
        return std::nullopt;
    const Value* base = start - link.distance();
    if (link.caller() != Link::Caller::SlowPath && link.caller() != Link::Caller::Operator)
        return byClosure(base);
    if (!isFrame(start - Link::kSlowPathSlots))
        return std::nullopt;
    const vm::SlowPathRecord& record = vm::SlowPathRecord::below(const_cast<Value*>(start));
    return record.pc != nullptr ? byClosure(base, record.pc)
                                : calledOutFrom(base, record.returnAddress);
}

std::optional<StackWalk::Step> StackWalk::atReturn(const Value* calleeBase, const void* address) {
    Return& known = entryFor(returns_, address);
    if (known.address != address || known.walk != walks_) {
        const NativeCode* code = codeAt(before(address));
        const backend::Safepoint call =
            code != nullptr ? code->safepointAt(address) : backend::Safepoint{};
        if (call.calleeFrameOffset == 0)
            return std::nullopt;
        known = {address, walks_, code, code->position(code->infoOf(call.id).position),
                 static_cast<ptrdiff_t>(call.calleeFrameOffset / sizeof(Value))};
    }
    return inNativeCode(calleeBase - known.calleeOffset, *known.code, known.position);
}

std::optional<StackWalk::Step> StackWalk::calledOutFrom(const Value* base, const void* address) {
    const NativeCode* code = codeAt(before(address));
    if (code == nullptr)
        return std::nullopt;
    const backend::Safepoint call = code->safepointAt(address);
    return inNativeCode(base, *code,
                        code->stretches.empty() && call.returnOffset != 0
                            ? code->position(code->infoOf(call.id).position)
                            : code->positionOf(stretchAt(*code, before(address)).origin));
}

std::optional<StackWalk::Step> StackWalk::inNativeCode(const Value* base, const NativeCode& code,
                                                       Position at) {
    if (!isFrame(base))
        return std::nullopt;
    // Code may outlive a function that it has inlined.
    for (; at.depth > 0; at = code.position(at.caller))
        if (at.proto == &global_.hostProto)
            add({functions_.numberOfC(vm::infoOf(vm::Builtin::Pcall).name.data())});
        else if (functions_.sample(at.proto))
            add({at.proto->id, at.instruction, code.serial, Tier::Inlined});
    if (!functions_.sample(code.proto))
        return std::nullopt;
    add({code.proto->id, at.instruction, code.serial, Tier::Native});
    return Step{base, code.proto, &code};
}

std::optional<StackWalk::Step> StackWalk::interpreted(const Value* base, const vm::Proto* proto,
                                                      const void* pc) {
    if (!isFrame(base) || !functions_.sample(proto))
        return std::nullopt;
    const size_t index = (reinterpret_cast<uintptr_t>(before(pc)) -
                          reinterpret_cast<uintptr_t>(proto->code.data())) /
                         sizeof(vm::Instruction);
    const FunctionData* data = dataOf(proto);
    add({proto->id, index < proto->code.size() ? static_cast<int32_t>(index) : -1, 0,
         Tier::Interpreted, data != nullptr && data->compilations != 0});
    return Step{base, proto};
}

std::optional<StackWalk::Step> StackWalk::byClosure(const Value* base, const void* pc) {
    if (base == vm::bottomBase(thread_))
        return Step{base};
    const vm::Closure* closure = closureOf(base);
    if (closure == nullptr)
        return std::nullopt;
    if (closure->proto != &global_.hostProto)
        return interpreted(base, closure->proto, pc);
    add({functions_.numberOfC(const_cast<vm::Closure*>(closure)->host().name)});
    return Step{base};
}

const NativeCode* StackWalk::codeAt(const void* address) const {
    return global_.jit != nullptr ? Engine::of(global_).cache.find(address) : nullptr;
}

bool StackWalk::isFrame(const Value* base) const {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(base) - reinterpret_cast<uintptr_t>(vm::bottomBase(thread_));
    return offset % sizeof(Value) == 0 &&
           offset / sizeof(Value) <=
               static_cast<size_t>(thread_->stackEnd + vm::kStackSlack - vm::bottomBase(thread_));
}

const vm::Closure* StackWalk::closureOf(const Value* base) {
    if (!isFrame(base) || !base[vm::kClosureSlot].isObject())
        return nullptr;
    const vm::Heap& heap = global_.heap;
    if (std::exchange(chunksReleased_, heap.chunksReleased()) != heap.chunksReleased())
        inHeap_ = {};
    const vm::Closure* closure = vm::closureAt(base);
    if (const void*& known = entryFor(inHeap_, closure); known != closure || closure == nullptr) {
        if (reinterpret_cast<uintptr_t>(closure) % vm::kCellAlignment != 0 ||
            !heap.holdsCell(closure, sizeof(vm::Closure)))
            return nullptr;
        known = closure;
    }
    const vm::Proto* proto = protoIfClosure(closure);
    return proto == &global_.hostProto || functions_.sample(proto) ? closure : nullptr;
}

void StackWalk::add(const SampledFrame& frame) {
    if (count_ < room_.size())
        room_[count_++] = frame;
}

} // namespace kalua::jit
