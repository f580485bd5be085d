#include "regalloc/LinearScan.h"

#include "machine/Conventions.h"
#include "regalloc/Liveness.h"
#include "regalloc/Spills.h"

#include <queue>

namespace kalua::backend {
namespace {

constexpr uint32_t kMostSpillBytes = 4096;

class LinearScan {
public:
    LinearScan(Compilation& compilation, const Isa& isa, MachineFunction& machine)
        : compilation_(compilation), isa_(isa), machine_(machine), flow_(machine.flow),
          scratch_(compilation.scratch),
          intervals_(scratch_.array<Interval>(machine.homes.size() + 1)),
          callsBefore_(scratch_.uninitialized<uint32_t>(machine.nodes.size() + 1)),
          allocatable_((compilation.options.fewRegisters ? isa.few : isa.allocatable) -
                       isa.temporaries - pinnedRegistersOf(isa, machine.ir)) {
        values_.reserve(scratch_, machine.nodes.size() + machine.phis.size());
    }

    std::span<Interval> run() {
        for (uint32_t position = 0; position < machine_.blocks.size(); ++position)
            measure(position);
        callsBefore_[machine_.nodes.size()] = calls_;
        uint32_t kept = 0;
        for (const Value value : values_) {
            Interval& interval = intervals_[value];
            interval.isPassing &= interval.end <= interval.start + 2;
            values_[kept] = value;
            kept += interval.isPassing ? 0 : 1;
        }
        values_.truncate(kept);
        for (const Value value : values_)
            place(value);
        giveSlots();
        if (machine_.spillBytes > kMostSpillBytes) {
            for (const Value value : values_)
                machine_.homes[value] = {};
            machine_.spillBytes = 0;
            return {};
        }
        for (const Value value : values_)
            account(value);
        return intervals_;
    }

private:
    // Intervals.

    void define(Value value, uint32_t position, uint32_t block, uint32_t weight) {
        Interval& interval = intervals_[value];
        interval.start = position;
        interval.end = position + 1;
        interval.weight = weight;
        interval.block = block;
        values_.push(scratch_, value);
    }

    void use(Interval& interval, uint32_t end, uint32_t block, uint32_t weight) const {
        // A floating value has no block, and its interval is never read.
        if (interval.block < loopBegin_) {
            const LoopId loop = flow_.outermostLoopWithout(machine_.blocks[block].id,
                                                           machine_.blocks[interval.block].id);
            end = readPosition(machine_.blocks[flow_[loop].end - 1].nodes.end);
        }
        interval.end = std::max(interval.end, end);
        interval.weight += weight;
    }

    void measure(uint32_t position) {
        constexpr uint32_t kDeepest = 4;
        const MachineBlock& block = machine_.blocks[position];
        const LoopId loop = flow_.loopOf(block.id);
        loopBegin_ = loop.valid() ? flow_[loop].begin : 0;
        const uint32_t weight =
            block.cold ? 1 : 2U << 3 * std::min(flow_.loopDepth(block.id), kDeepest);
        for (const Value phi : machine_.phisOf(block))
            define(phi, readPosition(block.nodes.begin), position, weight);
        for (uint32_t index = block.nodes.begin; index < block.nodes.end; ++index) {
            const Node& node = machine_.nodes[index];
            const std::span<const MachineOperand> operands = machine_.operandsOf(node);
            for (const MachineOperand& operand : operands) {
                use(intervalOf(intervals_, operand),
                    writePosition(index) + (operand.policy == Policy::State ? 1 : 0), position,
                    weight);
            }
            callsBefore_[index] = calls_;
            const RegisterSet overwritten = node.passesArguments ? node.clobbers : RegisterSet();
            calls_ += overwritten.empty() ? 0 : 1;
            clobbers_ |= overwritten;
            if (node.result.valid()) {
                define(node.result, writePosition(index), position, weight);
                Interval& interval = intervals_[node.result];
                interval.partner = node.reuse == Reuse::None ? Value() : operands[0].value;
                // The next node must not be another result, which has a temporary of its own.
                interval.isPassing = machine_.nodes[index + 1].op != Op::Result;
            }
        }
        for (const uint32_t index : block.outgoing) {
            const Edge& edge = machine_.edges[index];
            for (const Value phi : machine_.phisOf(machine_.blocks[edge.to])) {
                Interval& input = intervals_[machine_.inputOf(phi, edge)];
                use(input, readPosition(block.nodes.end), position, weight / 2);
                input.partner = &input != &intervals_[phi] ? phi : input.partner;
            }
        }
    }

    // Registers.

    void place(Value value) {
        Interval& interval = intervals_[value];
        const uint32_t first = (interval.start + 1) / 2;
        interval.crossesCall = callsBefore_[interval.end / 2] > callsBefore_[first];
        const RegisterSet all = allocatable_ & registersFor(machine_.ir[value].type);
        const RegisterSet candidates = all - (interval.crossesCall ? clobbers_ : RegisterSet());
        RegisterSet free;
        for (const Register reg : all)
            free.addIf(busyUntil_[reg] <= interval.start, reg);
        free = free & candidates;

        Interval* partner = interval.partner.valid() ? &intervals_[interval.partner] : nullptr;
        Register reg = interval.reg;
        if (!free.has(reg))
            reg = partner != nullptr ? partner->reg : kNoRegister;
        if (!free.has(reg))
            reg = free.empty() ? evict(candidates, interval) : free.preferring(clobbers_).first();
        interval.reg = reg;
        if (reg == kNoRegister)
            return;
        busyUntil_[reg] = interval.end;
        holders_[reg] = &interval;
        if (partner != nullptr && partner->start > interval.start && partner->reg == kNoRegister)
            partner->reg = reg;
    }

    static float densityOf(const Interval& interval) {
        return static_cast<float>(interval.weight) /
               static_cast<float>(interval.end - interval.start);
    }

    /// Sends the least deserving holder to a slot for all its life, unless that is the newcomer.
    Register evict(RegisterSet candidates, const Interval& newcomer) {
        Register victim = kNoRegister;
        float least = densityOf(newcomer);
        for (const Register reg : candidates) {
            if (const float density = densityOf(*holders_[reg]); density < least) {
                least = density;
                victim = reg;
            }
        }
        if (victim != kNoRegister)
            holders_[victim]->reg = kNoRegister;
        return victim;
    }

    // Slots.

    struct Slot {
        uint32_t busyUntil;
        uint32_t offset;
        bool operator>(const Slot& other) const {
            return std::pair(busyUntil, offset) > std::pair(other.busyUntil, other.offset);
        }
    };
    /// The soonest free first. An entry is stale if its slot has been taken again since.
    using SlotQueue = std::priority_queue<Slot, std::pmr::vector<Slot>, std::greater<>>;

    uint32_t& busyUntil(uint32_t offset) {
        return slotsBusyUntil_[(offset - machine_.ir.reservedBytes) / 8];
    }

    Location takeSlot(SlotQueue& queue, uint32_t start, uint32_t bytes) {
        for (; !queue.empty() && queue.top().busyUntil <= start; queue.pop())
            if (busyUntil(queue.top().offset) <= start)
                return {Location::Kind::Frame, queue.top().offset};
        const uint32_t offset = machine_.frameBytes();
        machine_.spillBytes += bytes;
        while (slotsBusyUntil_.size() < machine_.spillBytes / 8)
            slotsBusyUntil_.push(scratch_, 0);
        return {Location::Kind::Frame, offset};
    }

    // A phi and its inputs try to keep to one slot. Until it is placed, its home is an input's.
    void giveSlots() {
        const std::pmr::polymorphic_allocator<Slot> memory(&scratch_);
        std::array queues{SlotQueue(memory), SlotQueue(memory), SlotQueue(memory)};
        for (const Value value : values_) {
            const Interval& interval = intervals_[value];
            if (interval.reg != kNoRegister)
                continue;
            const Type type = machine_.ir[value].type;
            const auto isFree = [&](Location slot) {
                return slot.kind == Location::Kind::Frame &&
                       busyUntil(slot.index) <= interval.start;
            };
            const Value partner = interval.partner;
            const bool isAlike = partner.valid() && machine_.ir[partner].type == type;
            SlotQueue& queue = queues[byteSize(type) / 16];
            Location& home = machine_.homes[value];
            if (!isFree(home) && isAlike)
                home = machine_.homes[partner];
            if (!isFree(home))
                home = takeSlot(queue, interval.start, std::max(8U, byteSize(type)));
            busyUntil(home.index) = interval.end;
            queue.push({interval.end, home.index});
            if (isAlike && intervals_[partner].start > interval.start)
                machine_.homes[partner] = home;
        }
    }

    void account(Value value) {
        const Interval& interval = intervals_[value];
        machine_.usedRegisters.add(interval.reg);
        if (interval.reg == kNoRegister) {
            countSpill(compilation_, machine_, value, machine_.nodes[interval.start / 2].source,
                       Spill::To::Slot,
                       interval.crossesCall ? Spill::Cause::Call : Spill::Cause::Pressure);
        }
    }

    Compilation& compilation_;
    const Isa& isa_;
    MachineFunction& machine_;
    const ControlFlow& flow_;
    Arena& scratch_;
    std::span<Interval> intervals_;
    /// In the order of their starts.
    List<Value> values_;
    /// By node.
    uint32_t* callsBefore_;
    uint32_t calls_ = 0;
    /// The position of the header of the loop that is being measured, or 0.
    uint32_t loopBegin_ = 0;

    RegisterSet allocatable_;
    RegisterSet clobbers_ = isa_.allocatable - isa_.calleeSaved;
    std::array<uint32_t, kRegisterCount> busyUntil_{};
    std::array<Interval*, kRegisterCount> holders_{};
    /// By word of the spill area.
    List<uint32_t> slotsBusyUntil_;
};

} // namespace

std::span<Interval> placeByLinearScan(Compilation& compilation, const Isa& isa,
                                      MachineFunction& machine) {
    if (machine.isManaged() || !machine.flow.isReducible())
        return {};
    return LinearScan(compilation, isa, machine).run();
}

} // namespace kalua::backend
