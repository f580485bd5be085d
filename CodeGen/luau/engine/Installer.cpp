#include "engine/Installer.h"

#include "engine/Describing.h"

#include <algorithm>

namespace kalua::jit {

namespace {

/// After this many, a function or a loop nest is compiled in static mode, which makes no guess that
/// can fail again.
constexpr unsigned kMaxProfiledDiscards = 16;
constexpr int32_t kGuardsBetweenStressedExits = 37;

bool replaces(const NativeCode& code, const NativeCode& older) {
    if (code.loopEntry < 0 || older.loopEntry < 0 || code.loopEntry == older.loopEntry)
        return code.loopEntry == older.loopEntry;
    return nestAround(code.proto, code.loopEntry)->contains(older.loopEntry) &&
           (older.isStale || (older.step == Step::Quick && code.step == Step::Full));
}

} // namespace

std::unique_ptr<Job> Installer::start(lua_State* L, Request request) {
    FunctionData& data = *dataOf(request.proto);
    TranslateOptions& wanted = request.translation;
    if (options_.mode != JitMode::Auto ||
        accountOf(request.proto, wanted.loopEntry).discards >= kMaxProfiledDiscards) {
        wanted.mode = Mode::Static;
        wanted.step = Step::Full;
    }
    wanted.isSimplified = data.isOverBudget;
    shared_.installStubs(options_);
    auto job = std::make_unique<Job>(L, request, options_, listener_);
    if (job->code() != nullptr)
        cache_.expect(*job->code());
    data.isBeingCompiled = true;
    return job;
}

void Installer::abandon(const Job& job) noexcept {
    listener_.abandoned();
    if (job.code() != nullptr && !job.code()->isDiscarded) {
        cache_.forget(*job.code());
        dataOf(job.proto())->isBeingCompiled = false;
    }
}

void Installer::place(Compiled& compiled) {
    NativeCode& code = *compiled.translation.code;
    backend::CompileResult& result = compiled.result;
    const bool hasSharedCode =
        shared_.hasStubs() && (code.mode != Mode::Static || shared_.installRoutines(options_));
    std::string error = shared_.refusal();
    const backend::Audience audience = audienceOf(options_);
    audience.leaveRoom(result.code, result.frames);
    if (hasSharedCode)
        code.installed = heap_.install(result.code, error);
    if (code.installed && audience && !code.isDiscarded)
        code.announcement = announce(audience, code.installed,
                                     std::array{describeCode(code, result.frames)}, error);
    if (!code.installed)
        result.fail(backend::Failure::Lowering, error);
}

NativeCode* Installer::finish(Job& job) {
    vm::Proto* proto = job.proto();
    FunctionData& data = *dataOf(proto);
    data.isBeingCompiled = false;
    if (job.code() != nullptr)
        cache_.forget(*job.code());
    Compiled& compiled = job.finish();
    std::unique_ptr<NativeCode>& made = compiled.translation.code;
    if (compiled.result.ok()) {
        data.isOverBudget = made->isSimplified;
        made->serial = ++installed_;
        made->stretches = std::move(compiled.result.stretches);
        place(compiled);
    }
    listener_.compiled(compiled, data.id, data.compilations++);
    data.hasFailed = !compiled.result.ok();
    if (data.hasFailed)
        return nullptr;

    made->safepoints = std::move(compiled.result.safepoints);
    made->stressCountdown = kGuardsBetweenStressedExits;
    proto->frameExtent = std::max(proto->frameExtent, compiled.frameExtent);
    NativeCode& code = cache_.add(std::move(made));
    if (code.isDiscarded)
        return nullptr;
    for (const std::unique_ptr<NativeCode>& older : data.versions) {
        if (older.get() != &code && older->isCurrent() && replaces(code, *older)) {
            older->isReplaced = true;
            accountOf(proto, code.loopEntry).discards += older->isStale ? 1 : 0;
        }
    }
    if (code.loopEntry < 0) {
        proto->tier = vm::Tier::Native;
        proto->entry = code.installed.start();
    }
    return &code;
}

} // namespace kalua::jit
