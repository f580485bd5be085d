#include "Link.h"

#include "machine/Isa.h"

namespace kalua::backend {

LinkedCode link(std::vector<CompileResult> functions, Target target) {
    LinkedCode linked{std::move(functions)};
    size_t end = 0;
    for (const CompileResult& function : linked.functions) {
        // Loops and constants are aligned within their function to no more than this.
        const uint32_t start = alignedTo16(static_cast<uint32_t>(end));
        linked.offsets.push_back(start);
        end = start + function.code.size();
        if (end > kLargestModule)
            throw LimitError(Failure::Lowering, "the module has more than 128 MB of code");
    }

    const Isa isa = describe(target, Cpu::Baseline);
    linked.code.reserve(end);
    linked.frames.reserve(linked.functions.size());
    for (size_t symbol = 0; symbol < linked.functions.size(); ++symbol) {
        CompileResult& function = linked.functions[symbol];
        const uint32_t start = linked.offsets[symbol];
        linked.code.resize(start);
        linked.code.insert(linked.code.end(), function.code.begin(), function.code.end());
        for (const Link& place : function.links) {
            const uint32_t at = start + place.offset;
            isa.link(place, int64_t{linked.offsets[place.symbol]} - at, &linked.code[at]);
        }
        function.frames.start = start;
        linked.frames.push_back(std::move(function.frames));
        function.code = std::vector<uint8_t>();
        function.links = std::vector<Link>();
    }
    return linked;
}

std::optional<LinkedCode::Trap> LinkedCode::trapAt(uint32_t offset) const noexcept {
    const auto next = std::ranges::upper_bound(offsets, offset);
    if (next == offsets.begin())
        return std::nullopt;
    const auto symbol = static_cast<uint32_t>(next - offsets.begin() - 1);
    offset -= offsets[symbol];
    const std::vector<TrapSite>& sites = functions[symbol].traps;
    const auto after = std::ranges::upper_bound(sites, offset, {}, &TrapSite::offset);
    if (after == sites.begin() || offset - after[-1].offset >= after[-1].size)
        return std::nullopt;
    return Trap{symbol, &after[-1]};
}

} // namespace kalua::backend
