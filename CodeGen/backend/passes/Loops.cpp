#include "passes/Loops.h"

namespace kalua::backend {

std::span<Effects> findLoopEffects(const Function& function, const ControlFlow& flow,
                                   Arena& scratch) {
    const std::span<Effects> effects = scratch.array<Effects>(flow.loops().size());
    for (const BlockId block : flow.order()) {
        if (const LoopId loop = flow.loopOf(block); loop.valid())
            for (const Value value : function[block].instructions)
                effects[loop] |= effectsOf(function[value]);
    }
    for (size_t loop = effects.size(); loop-- > 0;)
        if (const LoopId parent = flow.loops()[loop].parent; parent.valid())
            effects[parent] |= effects[loop];
    return effects;
}

BlockId preheaderOf(PassContext& context, const ControlFlow& flow, LoopId loop) {
    Function& function = context.function;
    const BlockId header = flow[loop].header;
    List<uint32_t> entries;
    for (uint32_t index = 0; index < function[header].predecessors.size(); ++index) {
        const BlockId from = function[header].predecessors[index];
        if (!flow.contains(loop, from))
            entries.push(context.scratch, index);
    }
    const BlockId first = function[header].predecessors[entries[0]];
    if (entries.size() == 1 && function[first].successors.size() == 1)
        return first;

    const BlockId preheader = function.addBlock(function[header].cold);
    for (const Value phi : function.phis(header)) {
        Value input = function[phi].operands[entries[0]];
        if (entries.size() > 1) {
            input = addPhi(function, preheader, phi);
            for (const uint32_t index : entries)
                function[input].operands.push(function.arena, function[phi].operands[index]);
        }
        List<Value>& inputs = function[phi].operands;
        for (uint32_t entry = entries.size(); entry-- > 0;)
            inputs.erase(entries[entry]);
        inputs.push(function.arena, input);
    }
    for (const uint32_t index : entries) {
        const BlockId from = function[header].predecessors[index];
        *std::ranges::find(function[from].successors, header) = preheader;
        function[preheader].predecessors.push(function.arena, from);
    }
    function[header].predecessors.eraseIf([&](BlockId from) { return !flow.contains(loop, from); });
    function.append(preheader, function.create({.op = Op::Jump}, {}));
    function.addEdge(preheader, header);
    context.edgesChanged();
    return preheader;
}

} // namespace kalua::backend
