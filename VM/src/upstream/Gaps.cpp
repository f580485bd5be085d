#include "upstream/Gaps.h"

namespace kalua::vm::upstream {

Gaps::Gaps(Body& body, std::vector<Gap> gaps) : body_(body), waiting_(std::move(gaps)) {
    std::ranges::sort(waiting_, std::greater{},
                      [](Gap gap) { return std::pair(gap.first, -gap.last); });
    for (bytecode::Local& local : body.locals)
        locals_.emplace(local.begin, &local);
}

uint16_t Gaps::placeOf(int reg) const {
    int place = reg + shift_;
    for (auto gap = open_.rbegin(); gap != open_.rend() && gap->after >= reg; ++gap)
        place -= gap->size;
    return static_cast<uint16_t>(place);
}

void Gaps::reach(int at) {
    for (; !open_.empty() && open_.back().last < at; open_.pop_back())
        shift_ -= open_.back().size;
    for (; !waiting_.empty() && waiting_.back().first == at; waiting_.pop_back()) {
        const Gap gap = waiting_.back();
        require(open_.empty() || (gap.last <= open_.back().last && gap.after > open_.back().after),
                "its registers are not used as a stack");
        open_.push_back(gap);
        shift_ += gap.size;
        require(body_.frameSize + shift_ + kFrameHeader <= kMaxRegisters,
                "it needs too many registers");
    }
    for (; !locals_.empty() && static_cast<int>(locals_.begin()->first) == at;
         locals_.erase(locals_.begin()))
        locals_.begin()->second->reg = placeOf(locals_.begin()->second->reg);
}

Instruction Gaps::renumbered(Instruction instruction) {
    const OpcodeInfo& info = infoOf(instruction.op);
    for (const auto& [role, reg] :
         {std::pair{info.a, &instruction.a}, {info.b, &instruction.b}, {info.c, &instruction.c}})
        if (role != OperandRole::None && role != OperandRole::Immediate)
            *reg = placeOf(*reg);
    if (info.d == Wide::Function)
        for (Capture& capture : body_.closures[instruction.d].captures)
            if (!capture.fromUpvalue)
                capture.index = placeOf(capture.index);
    return instruction;
}

} // namespace kalua::vm::upstream
