#include "execution/Errors.h"
#include "instrument/SourceNames.h"
#include "report/Findings.h"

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

Remark outsideArray(const vm::Proto* proto, int pc) {
    const std::string table = vm::expressionIn(proto, pc, proto->code[pc].b);
    return remarkAt(
        proto, pc, Remark::Kind::Fallback,
        fill("`$1` goes by hash: `$2` has holes, or the index lies outside its run of items",
             {vm::expressionAt(proto, pc), table}),
        fill("fill `$1` from 1 up with no gaps, as `table.create(n, 0)` does, and stay inside it",
             {table}));
}

} // namespace kalua::jit
