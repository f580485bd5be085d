// Taking a sample, inside a signal handler.
//
// Nothing in the VM or in native code does any work for the profiler. Instead the C++ frames are
// unwound, and recognized by their functions' addresses, until one is the interpreter's or the walk
// ends; it ends at native code, which has no unwind tables. A sample is a few raw words, and is
// made sense of afterwards, so the handler neither allocates nor reads what may be half changed.
#include "engine/HelperFunctions.h"
#include "engine/Queue.h"
#include "execution/Driver.h"
#include "luacode.h"
#include "report/Samples.h"

#include <cstring>
#include <exception>

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

// A host need not link a compiler.
// NOLINTNEXTLINE(readability-redundant-declaration)
LUACODE_API decltype(luau_compile) luau_compile __attribute__((weak));

namespace kalua {

namespace {

using jit::Sample;
using Activity = Sample::Activity;

/// When they are all taken, every other one is dropped and the rate halves.
constexpr size_t kMostSamples = size_t{1} << 16;
constexpr int kDeepestWalk = 256;

/// In the Itanium ABI, a pointer to a member function that is not virtual starts with its address.
template <typename Pointer>
uintptr_t addressOf(Pointer function) {
    uintptr_t address = 0;
    std::memcpy(&address, &function, sizeof(address));
    return address;
}

struct Landmark {
    uintptr_t function;
    /// None for those under which the top frame of the VM's stack tells.
    std::optional<Activity> activity;
};

struct AddressRange {
    uintptr_t start = 0;
    size_t size = 0;
};

/// On arm64 the tables of the loader's lazy binding are wrong, and a walk through it crashes.
AddressRange findLoader() {
    AddressRange loader{getauxval(AT_BASE)};
    const auto measure = [](dl_phdr_info* object, size_t /*size*/, void* data) {
        AddressRange& range = *static_cast<AddressRange*>(data);
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
            if (range.start != 0 && object->dlpi_addr == range.start)
                range.size = std::max<size_t>(range.size, segment.p_vaddr + segment.p_memsz);
        return 0;
    };
    dl_iterate_phdr(measure, &loader);
    return loader;
}

struct Walk {
    std::span<const Landmark> landmarks;
    AddressRange loader;
    std::optional<Activity> activity{};
    bool isFrameCurrent = false;
    /// Of the last frame reached.
    uintptr_t address = 0;
    bool wasInterruptedThere = false;
    int depth = 0;
};

_Unwind_Reason_Code visitFrame(_Unwind_Context* context, void* data) {
    Walk& walk = *static_cast<Walk*>(data);
    int isInterrupted = 0;
    walk.address = _Unwind_GetIPInfo(context, &isInterrupted);
    walk.wasInterruptedThere = isInterrupted != 0;
    if (walk.address - walk.loader.start < walk.loader.size) {
        walk.activity = Activity::Runtime;
        return _URC_END_OF_STACK;
    }
    // Without unwind tables, a frame is given the function of the one before.
    const uintptr_t function = _Unwind_GetRegionStart(context);
    for (const Landmark& landmark : walk.landmarks) {
        if (landmark.function != function)
            continue;
        walk.isFrameCurrent = !landmark.activity || landmark.activity == Activity::Compiler ||
                              landmark.activity == Activity::Loader;
        walk.activity = walk.activity ? walk.activity : landmark.activity;
    }
    return walk.isFrameCurrent || ++walk.depth == kDeepestWalk ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void readTopFrame(const lua_State* L, Sample& sample) {
    const vm::Value* base = L->base;
    if (L->hiddenSlots != 0 || base == vm::bottomBase(L) || !base[vm::kClosureSlot].isObject())
        return;
    if (const vm::Proto* proto = vm::closureAt(base)->proto; proto != &L->global->hostProto) {
        sample.functionId = proto->id;
        return;
    }
    if (sample.activity == Activity::Interpreter)
        sample.activity = Activity::Library;
    const vm::Link link = vm::Link::of(base);
    if (link.caller() == vm::Link::Caller::Native)
        sample.address = reinterpret_cast<const void*>(base[vm::kReturnSlot].bits);
    else if (link.caller() == vm::Link::Caller::Interpreter)
        sample.address = link.pc();
}

} // namespace

class Profiler::Sampler {
public:
    explicit Sampler(lua_State* L) : global_(*L->global) {
        samples_.reserve(kMostSamples);
        // The first walk and the first look at the exception state may allocate.
        take();
    }

    void take() {
        if (++ticks_ % stride_ != 0)
            return;
        Sample sample{.versions = recorder() != nullptr ? recorder()->versionCount() : 0};
        // A throw rewrites the frames that the walk would read.
        if (std::uncaught_exceptions() > 0) {
            sample.activity = Activity::Runtime;
            return keep(sample);
        }
        const std::array landmarks = findLandmarks();
        Walk walk{landmarks, loader_};
        _Unwind_Backtrace(visitFrame, &walk);
        const lua_State* L = global_.running;
        if (L == nullptr && !walk.activity)
            return; // the host's own time

        if (walk.isFrameCurrent || L == nullptr) {
            sample.activity = walk.activity.value_or(Activity::Interpreter);
            if (L != nullptr)
                readTopFrame(L, sample);
        } else {
            sample.activity = walk.activity.value_or(walk.wasInterruptedThere ? Activity::Native
                                                                              : Activity::Runtime);
            sample.address = reinterpret_cast<const void*>(walk.address);
            sample.lastCall = L->returnAddress;
        }
        keep(sample);
    }

    [[nodiscard]] Profile profile() const { return jit::rank(samples_, global_, recorder()); }

private:
    [[nodiscard]] const jit::Recorder* recorder() const { return jit::Recorder::of(global_); }

    static std::array<Landmark, 16> findLandmarks() {
        constexpr auto callBuiltin = static_cast<size_t>(jit::Helper::CallBuiltin);
        constexpr auto tryBuiltin = static_cast<size_t>(jit::Helper::TryBuiltin);
        return {{
            {addressOf(&vm::interpret), std::nullopt},
            {addressOf(&vm::drive), std::nullopt},
            {addressOf(&jit::callForeign), std::nullopt},
            {addressOf(jit::kColdHelpers[callBuiltin]), Activity::Library},
            {addressOf(jit::kHotHelpers[callBuiltin]), Activity::Library},
            {addressOf(jit::kHotHelpers[tryBuiltin]), Activity::Library},
            {addressOf(&vm::Collector::step), Activity::Collector},
            {addressOf(&vm::Collector::stepMajor), Activity::Collector},
            {addressOf(&vm::Collector::collectAll), Activity::Collector},
            {addressOf(&vm::Heap::refill), Activity::Collector},
            {addressOf(&jit::Installer::start), Activity::Compiler},
            {addressOf(&jit::Job::advance), Activity::Compiler},
            {addressOf(&jit::Worker::await), Activity::Compiler},
            {addressOf(&jit::Installer::finish), Activity::Compiler},
            {addressOf(&luau_compile), Activity::Loader},
            {addressOf(&luau_load), Activity::Loader},
        }};
    }

    void keep(const Sample& sample) {
        if (samples_.size() == kMostSamples) {
            for (size_t index = 0; index < kMostSamples / 2; ++index)
                samples_[index] = samples_[2 * index];
            samples_.resize(kMostSamples / 2);
            stride_ *= 2;
        }
        samples_.push_back(sample);
    }

    const vm::Global& global_;
    AddressRange loader_ = findLoader();
    std::vector<Sample> samples_;
    uint64_t ticks_ = 0;
    uint64_t stride_ = 1;
};

Profiler::Profiler(lua_State* L) : sampler_(std::make_unique<Sampler>(L)) {}

Profiler::~Profiler() = default;

void Profiler::sample() noexcept {
    sampler_->take();
}

Profile Profiler::profile() const {
    return sampler_->profile();
}

} // namespace kalua
