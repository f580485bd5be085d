// What a profiler may know of a state, at any instant: it looks from a signal handler on the
// state's own thread. So plain stores do, as long as the compiler keeps them in order.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace kalua::vm {

struct Object;
struct Proto;

/// What the frames do not tell.
enum class Activity : uint8_t {
    Program,
    Collector,
    Compiler,
    Loader,
    Report, ///< work that the program would not wait for if nobody were looking
};

/// Hears of what a sample cannot see. It changes nothing in the state.
class Observer {
public:
    virtual void loaded(const Proto* proto) noexcept = 0;
    /// It is whole for the last time.
    virtual void died(const Proto* proto) noexcept = 0;
    /// The running thread has been given more memory. If that is a list of cells, `first` is the
    /// one that it is about to use; otherwise null.
    virtual void allocated(size_t bytes, const Object* first) noexcept = 0;
    virtual void startsCollecting() noexcept = 0;
    virtual void collected(bool isMajor) noexcept = 0;
    /// The last that it hears. From here on it may not touch the state.
    virtual void closes() noexcept = 0;

    Observer* next = nullptr;

protected:
    ~Observer() = default;
};

inline void keepOrder() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

struct Observation {
    Activity activity = Activity::Program;
    /// A stack is moving, or a list that a sample reads is changing.
    bool isUnsettled = false;
    Observer* observers = nullptr;

    template <typename... Arguments>
    void tell(void (Observer::*event)(Arguments...) noexcept,
              std::type_identity_t<Arguments>... arguments) const {
        for (Observer* observer = observers; observer != nullptr; observer = observer->next)
            (observer->*event)(arguments...);
    }
};

/// Gives a field of `Observation` another value for a scope.
template <typename Field>
class Marking {
public:
    Marking(Field& field, Field value) : field_(field), before_(std::exchange(field, value)) {
        keepOrder();
    }
    Marking(const Marking&) = delete;
    Marking& operator=(const Marking&) = delete;
    ~Marking() {
        keepOrder();
        field_ = before_;
    }

private:
    Field& field_;
    Field before_;
};

struct Doing : Marking<Activity> {
    Doing(Observation& observation, Activity activity) : Marking(observation.activity, activity) {}
};

struct Unsettling : Marking<bool> {
    explicit Unsettling(Observation& observation) : Marking(observation.isUnsettled, true) {}
};

} // namespace kalua::vm
