#include "engine/Engine.h"

#include "engine/Layout.h"

#include <utility>

namespace kalua::jit {

namespace {

/// Code memory of one state. Past it, functions stay in the interpreter.
constexpr size_t kCodeLimit = size_t{256} << 20;

} // namespace

Engine::Engine(vm::Global& global, JitOptions options, std::unique_ptr<Listener> listener)
    : options_(std::move(options)), listener_(std::move(listener)),
      heap_(kCodeLimit, options_.describeToUnwinder), shared_(global, heap_),
      cache(global, [this](const NativeCode& code) { tiering.noteDiscard(code); }),
      boundary(global, shared_), installer(options_, heap_, shared_, cache, *listener_),
      tiering(global, options_, cache, installer),
      deoptimizer(options_, cache, boundary, tiering, *listener_),
      polls(global, cache, boundary, tiering, deoptimizer) {
    vm::keepLinked(kalua_jit_layout);
}

void Engine::configure(JitOptions options) {
    // The stubs save registers in the way that suits the first choice.
    options.cpu = shared_.hasStubs() ? options_.cpu : options.cpu;
    options_ = std::move(options);
}

std::optional<vm::Transfer> Engine::tick(lua_State* L) {
    const NativeCode* code = tiering.tick(L);
    if (code == nullptr)
        return std::nullopt;
    return boundary.enterLoop(L, code->installed.start());
}

void Engine::discardForBreakpoint() {
    cache.discardIf([](const NativeCode& code) {
        return code.mode == Mode::Profile || code.proto->needsInterpreter;
    });
}

void Engine::discardForCategories() {
    cache.discardIf([](const NativeCode& /*code*/) { return true; });
}

} // namespace kalua::jit
