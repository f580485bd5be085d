#include "translate/Translate.h"

#include "translate/Entry.h"
#include "translate/Walker.h"

namespace kalua::jit {

namespace {

Translation translateWithinBudget(lua_State* L, vm::Proto* proto, const TranslateOptions& options) {
    Translation translation;
    translation.function = std::make_unique<backend::Function>(
        std::string(proto->name != nullptr ? proto->name->view() : ""),
        backend::Convention::Managed,
        std::vector{Type::Ref, options.loopEntry >= 0 ? Type::I64 : Type::I32}, Type::Tagged);
    translation.code = std::make_unique<NativeCode>();
    translation.code->proto = proto;
    translation.code->mode = options.mode;
    translation.code->step = options.step;
    translation.code->loopEntry = options.loopEntry;
    translation.code->isSimplified = options.isSimplified;

    Graph g(L, *translation.function, *translation.code, options);
    InlineFrame outermost{.proto = proto, .pc = std::max(options.loopEntry, 0)};
    g.frame.top = &outermost;
    enter(g);
    Walker walker(g);
    walker.walk(outermost.pc);
    expect(!g.frame.isReachable, "control ran past the end of the function");
    translation.counts = walker.counts();
    translation.applied = g.applied;
    translation.materializations = std::move(g.objects.history);
    return translation;
}

} // namespace

Translation translate(lua_State* L, vm::Proto* proto, const TranslateOptions& options) {
    TranslateOptions simple = options;
    simple.mode = Mode::Static;
    simple.step = Step::Full;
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

} // namespace kalua::jit
