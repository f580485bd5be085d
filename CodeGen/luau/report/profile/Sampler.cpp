#include "report/profile/Sampler.h"

#include "bytecode/Compiling.h"

namespace kalua::jit {

namespace {

constexpr size_t kDeepestStack = 1024;
/// Between two collections.
constexpr size_t kMostFollowed = 64;

Activity activityOf(vm::Activity stated, const StackWalk::Result& stack) {
    switch (stated) {
    case vm::Activity::Collector: return Activity::Collector;
    case vm::Activity::Compiler: return Activity::Compiler;
    case vm::Activity::Loader: return Activity::Loader;
    default: break;
    }
    if (stack.isInNativeCode)
        return Activity::Native;
    if (stack.frames.empty() || stack.frames[0].function == kLostFrames)
        return Activity::Runtime;
    switch (stack.frames[0].tier) {
    case SampledFrame::Tier::Interpreted: return Activity::Interpreter;
    case SampledFrame::Tier::C: return Activity::Library;
    default: return Activity::Runtime;
    }
}

} // namespace

Sampler::Sampler(vm::Global& global, Profiler::Detail wanted)
    : detail(wanted), functions(global), global_(global), timeWalk_(global, functions),
      memoryWalk_(global, functions), room_(kDeepestStack + 1) {
    followed_.reserve(kMostFollowed);
    next = std::exchange(global_.observation.observers, this);
}

Sampler::~Sampler() {
    if (isClosed_)
        return;
    Observer** link = &global_.observation.observers;
    while (*link != this)
        link = &(*link)->next;
    *link = next;
}

void Sampler::take(const Interruption& at) noexcept {
    if (isClosed_)
        return;
    const std::thread::id thread = at.thread != std::thread::id() ? at.thread : maker_;
    const vm::Activity stated =
        vm::Compiling::isUnderWayOn(thread) ? vm::Activity::Loader : global_.observation.activity;
    const bool isHosts = global_.running == nullptr && stated == vm::Activity::Program;
    if (isHosts || stated == vm::Activity::Report)
        return;
    const StackWalk::Result stack = timeWalk_.walk(at, room_);
    time.add(stack.frames, activityOf(stated, stack));
}

void Sampler::allocated(size_t bytes, const vm::Object* first) noexcept {
    unsampledBytes_ += bytes;
    if (unsampledBytes_ < kBytesPerSample || !wantsEvents())
        return;
    std::array<SampledFrame, 4> room;
    const StackWalk::Result stack = memoryWalk_.walk({}, room);
    memory.add(stack.frames, Activity::Collector, unsampledBytes_ / kBytesPerSample);
    unsampledBytes_ %= kBytesPerSample;
    if (first != nullptr && !stack.frames.empty() && followed_.size() < followed_.capacity())
        followed_.emplace_back(first, stack.frames[0]);
}

// After a minor collection the marks say what has survived. A major one goes by in steps.
void Sampler::collected(bool isMajor) noexcept try {
    if (!wantsEvents())
        return;
    if (isMajor)
        followed_.clear();
    for (; !followed_.empty(); followed_.pop_back()) {
        const auto& [object, frame] = followed_.back();
        if (!global_.heap.holdsCell(object, sizeof(vm::Object)))
            continue;
        Lives& made = lives[{frame.function, frame.instruction}];
        ++made.followed;
        made.survived += global_.collector.isMarked(object) ? 1 : 0;
    }
    using Kind = Profile::Event::Kind;
    Profile::Event event{isMajor ? Kind::MajorCollection : Kind::MinorCollection, collectingSince_,
                         timeline.now()};
    if (!timeline.join(event, ""))
        timeline.add(std::move(event), "");
} catch (const std::bad_alloc&) {
    // An event is not worth the program.
}

void Sampler::addNamed(Profile::Event event, const vm::Proto* proto, std::string_view reason) {
    Profile::Function function = functions.describe(proto->id);
    event.source = std::move(function.source);
    event.function = std::move(function.name);
    timeline.add(std::move(event), reason);
}

void Sampler::startsCompiling(const vm::Proto* proto) {
    if (wantsEvents())
        compilingSince_[proto->id] = timeline.now();
}

void Sampler::compiled(const vm::Proto* proto, int row, std::string_view cause) {
    if (!wantsEvents())
        return;
    functions.sample(proto); // some of the time will be owed to it
    const double now = timeline.now();
    const auto since = compilingSince_.extract(proto->id);
    addNamed({.kind = Profile::Event::Kind::Compilation,
              .start = since ? since.mapped() : now,
              .end = now,
              .row = row,
              .line = functions.lineOf(proto->id, -1)},
             proto, cause);
}

void Sampler::exited(const vm::Proto* proto, int instruction, int row, std::string_view reason) {
    if (!wantsEvents())
        return;
    const double now = timeline.now();
    Profile::Event event{.kind = Profile::Event::Kind::Exit,
                         .start = now,
                         .end = now,
                         .row = row,
                         .line = functions.lineOf(proto->id, instruction)};
    if (!timeline.join(event, reason))
        addNamed(std::move(event), proto, reason);
}

} // namespace kalua::jit
