// Gathers what one profiler sees of a state: samples, allocations and events.
#pragma once

#include "report/Recorder.h"
#include "report/profile/CallTree.h"
#include "report/profile/Timeline.h"

namespace kalua::jit {

class Sampler : public vm::Observer {
public:
    Sampler(vm::Global& global, Profiler::Detail wanted);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    virtual ~Sampler();

    /// Calls `visit(Sampler&)` for each of a state.
    template <typename Visit>
    static void forEach(const vm::Global& global, Visit visit) {
        for (Observer* observer = global.observation.observers; observer != nullptr;
             observer = observer->next)
            visit(*static_cast<Sampler*>(observer));
    }

    /// For a signal handler.
    void take(const Interruption& at) noexcept;

    void loaded(const vm::Proto* proto) noexcept override { functions.add(proto); }
    void died(const vm::Proto* proto) noexcept override { functions.remove(proto); }
    void allocated(size_t bytes, const vm::Object* first) noexcept override;
    void startsCollecting() noexcept override { collectingSince_ = timeline.now(); }
    void collected(bool isMajor) noexcept override;
    void closes() noexcept override { isClosed_ = true; }

    void startsCompiling(const vm::Proto* proto);
    void compiled(const vm::Proto* proto, int row, std::string_view cause);
    void exited(const vm::Proto* proto, int instruction, int row, std::string_view reason);

    [[nodiscard]] const Recorder* recorder() const { return Recorder::of(global_); }

    const Profiler::Detail detail;
    Functions functions;
    CallTree time{size_t{1} << 21};
    /// The innermost frames alone, with a sample for each `kBytesPerSample`.
    CallTree memory{size_t{1} << 17};
    /// Of the objects that an instruction made and that were followed to the next collection.
    struct Lives {
        size_t followed = 0;
        size_t survived = 0;
    };
    std::map<std::pair<FunctionNumber, int32_t>, Lives> lives;
    Timeline timeline;

    static constexpr size_t kBytesPerSample = size_t{32} << 10;

private:
    [[nodiscard]] bool wantsEvents() const { return detail == Profiler::Detail::Everything; }
    /// Gives it the function's source and name.
    void addNamed(Profile::Event event, const vm::Proto* proto, std::string_view reason);

    vm::Global& global_;
    /// Taken to be the state's thread, where a sample does not say.
    const std::thread::id maker_ = std::this_thread::get_id();
    bool isClosed_ = false;
    /// A signal may come while an allocation is sampled, so each has its own.
    StackWalk timeWalk_;
    StackWalk memoryWalk_;
    std::vector<SampledFrame> room_;
    size_t unsampledBytes_ = 0;
    std::vector<std::pair<const vm::Object*, SampledFrame>> followed_;
    double collectingSince_ = 0;
    std::map<int32_t, double> compilingSince_;
};

} // namespace kalua::jit
