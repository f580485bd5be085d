// In SSA two values interfere only if one is live where the other is defined. So one sweep in order
// of position can give each value, at its definition, any slot that no live value is using.
//
// A phi and its inputs form a web, which tries to keep to one slot so that its edges copy nothing.
// That slot is held back from others until the web's last member is defined.
#include "regalloc/Slots.h"

#include <tuple>

namespace kalua::backend {
namespace {

constexpr uint32_t kNoSlot = UINT32_MAX;

struct Event {
    /// In the order in which they happen at one position.
    enum class Kind : uint8_t { Ends, Resumes, Defined };
    uint32_t position;
    Kind kind;
    uint32_t member;
};

struct Member {
    /// Union-find; the rest of the web's fields are valid at its root.
    uint32_t web;
    uint32_t slot = kNoSlot;
    uint32_t webSlot = kNoSlot;
    uint32_t undefinedInWeb = 0;
};

struct Slot {
    uint32_t offset;
    /// It has `8 << sizeClass` bytes.
    uint32_t sizeClass;
    bool isBusy = false;
    bool isHeldBack = false;
    bool isListed = false;
};

class SlotSweep {
public:
    SlotSweep(MachineFunction& machine, std::span<const Value> spilled, Arena& scratch)
        : machine_(machine), spilled_(spilled), scratch_(scratch),
          members_(scratch.array<Member>(spilled.size())) {}

    void run(const Liveness& liveness) {
        formWebs();
        List<Event> events;
        for (uint32_t member = 0; member < spilled_.size(); ++member) {
            Event::Kind kind = Event::Kind::Defined;
            for (const Span range : liveness.ranges(spilled_[member])) {
                events.push(scratch_, {range.begin, kind, member});
                events.push(scratch_, {range.end, Event::Kind::Ends, member});
                kind = Event::Kind::Resumes;
            }
        }
        std::ranges::sort(events, {}, [](const Event& event) {
            return std::tie(event.position, event.kind, event.member);
        });
        for (const Event& event : events) {
            if (event.kind == Event::Kind::Defined)
                define(event.member);
            const uint32_t slot = members_[event.member].slot;
            slots_[slot].isBusy = event.kind != Event::Kind::Ends;
            offer(slot);
        }
    }

private:
    uint32_t webOf(uint32_t member) {
        while (members_[member].web != member)
            member = members_[member].web = members_[members_[member].web].web;
        return member;
    }

    void formWebs() {
        const std::span<uint32_t> memberOf =
            scratch_.array<uint32_t>(machine_.homes.size(), kNoSlot);
        for (uint32_t member = 0; member < spilled_.size(); ++member)
            memberOf[spilled_[member]] = members_[member].web = member;
        for (uint32_t member = 0; member < spilled_.size(); ++member) {
            const Instruction& phi = machine_.ir[spilled_[member]];
            for (uint32_t index = 0; phi.op == Op::Phi && index < phi.operands.size(); ++index) {
                const uint32_t input = memberOf[machine_.carrierOf(phi.operands[index])];
                if (input != kNoSlot) {
                    const uint32_t web = webOf(member);
                    members_[webOf(input)].web = web;
                }
            }
        }
        for (uint32_t member = 0; member < spilled_.size(); ++member)
            ++members_[webOf(member)].undefinedInWeb;
    }

    void define(uint32_t member) {
        Member& web = members_[webOf(member)];
        const Value value = spilled_[member];
        uint32_t slot = web.webSlot;
        if (slot == kNoSlot || slots_[slot].isBusy)
            slot = take(byteSize(machine_.ir[value].type) / 16);
        if (web.webSlot != kNoSlot && web.webSlot != slot)
            slots_[web.webSlot].isHeldBack = false;
        web.webSlot = members_[member].slot = slot;
        slots_[slot].isHeldBack = --web.undefinedInWeb != 0;
        machine_.homes[value] = {Location::Kind::Frame, slots_[slot].offset};
    }

    void offer(uint32_t index) {
        Slot& slot = slots_[index];
        if (!slot.isBusy && !slot.isHeldBack && !slot.isListed) {
            slot.isListed = true;
            free_[slot.sizeClass].push(scratch_, index);
        }
    }

    uint32_t take(uint32_t sizeClass) {
        // A listed slot may have become busy again since, when a range of its value resumed.
        for (List<uint32_t>& list = free_[sizeClass]; !list.empty();) {
            const uint32_t index = list.pop();
            slots_[index].isListed = false;
            if (!slots_[index].isBusy && !slots_[index].isHeldBack)
                return index;
        }
        slots_.push(scratch_, {machine_.frameBytes(), sizeClass});
        machine_.spillBytes += 8 << sizeClass;
        return slots_.size() - 1;
    }

    MachineFunction& machine_;
    std::span<const Value> spilled_;
    Arena& scratch_;
    std::span<Member> members_;
    List<Slot> slots_;
    /// Slots of different sizes never mix, so that no two overlap in part.
    std::array<List<uint32_t>, 3> free_;
};

} // namespace

void assignSlots(MachineFunction& machine, const Liveness& liveness, std::span<const Value> spilled,
                 Arena& scratch) {
    if (!spilled.empty())
        SlotSweep(machine, spilled, scratch).run(liveness);
}

} // namespace kalua::backend
