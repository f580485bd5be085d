#include "execution/Errors.h"
#include "instrument/SourceNames.h"
#include "report/Findings.h"

#include <cmath>

namespace kalua::jit {

Remark remarkAt(const vm::Proto* proto, int pc, Remark::Kind kind, std::string message,
                std::string advice) {
    return {.kind = kind,
            .source = vm::shortSource(proto->source->view()),
            .line = pc >= 0 ? proto->notes[pc].line : proto->line,
            .function = vm::nameOf(proto),
            .message = std::move(message),
            .advice = std::move(advice)};
}

Finding findingAt(const vm::Proto* proto, int pc, Remark::Kind kind, std::string message,
                  std::string advice, double gain) {
    return {remarkAt(proto, pc, kind, std::move(message), std::move(advice)),
            gain,
            Finding::Scope::Instruction,
            proto->id,
            pc,
            pc};
}

std::string quoted(std::string_view code) {
    return fill("`$1`", {code});
}

std::string fill(std::string_view pattern, std::initializer_list<std::string_view> parts) {
    std::string text;
    for (size_t index = 0; index < pattern.size(); ++index)
        if (pattern[index] == '$')
            text += parts.begin()[pattern[++index] - '1'];
        else
            text += pattern[index];
    return text;
}

Finding outsideArray(const vm::Proto* proto, int pc, double key) {
    constexpr double kLargestDenseKey = 1 << 16;
    const std::string table = vm::expressionIn(proto, pc, proto->code[pc].b);
    Finding finding = findingAt(
        proto, pc, Remark::Kind::Fallback,
        fill("`$1` goes by hash: `$2` has holes, or the index lies outside its run of items",
             {vm::expressionAt(proto, pc), table}),
        fill("if its indices are small, start `$1` from `table.create(n, false)`, and stay inside "
             "it",
             {table}),
        gain::kDenseArray);
    if (!(key >= 0 && key <= kLargestDenseKey) || key != std::floor(key)) {
        finding.remark.advice.clear();
        finding.gain = gain::kRuledOut;
    }
    return std::move(finding).aboutLocal("holes in " + table);
}

} // namespace kalua::jit
