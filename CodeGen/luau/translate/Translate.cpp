#include "translate/Translate.h"

#include "translate/Entry.h"
#include "translate/Walker.h"

namespace kalua::jit {

namespace {

void walkOnce(lua_State* L, Translation& translation, const TranslateOptions& options,
              Corrections& corrections, WorkBudget& budget) {
    Graph g(L, *translation.function, *translation.code, options);
    InlineFrame outermost{.proto = g.code.proto, .pc = std::max(options.loopEntry, 0)};
    g.frame.top = &outermost;
    enter(g);
    Walker walker(g, corrections, budget);
    walker.walk(outermost.pc);
    expect(!g.frame.isReachable, "control ran past the end of the function");
    translation.inlinedFunctions = walker.inlinedFunctions();
    translation.inlinedInstructions = walker.inlinedInstructions();
    translation.materializations = g.objects.takeHistory();
}

Translation translateWithinBudget(lua_State* L, vm::Proto* proto, const TranslateOptions& options) {
    Corrections corrections;
    WorkBudget budget(proto);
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
        corrections.hasNews = false;
        walkOnce(L, translation, options, corrections, budget);
        if (!corrections.hasNews)
            return translation;
        expect(!options.isSimplified, "a simplified translation had to start over");
    }
}

} // namespace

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

} // namespace kalua::jit
