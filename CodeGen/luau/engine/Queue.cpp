#include "engine/Queue.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

namespace {

/// About half a millisecond.
constexpr Work kMostCredit = 250'000;
/// No further stage starts in a pause that has had this much.
constexpr Work kSlice = 120'000;
/// A host that allows a thread wants its code soon, and the ration then covers only translating.
constexpr Work kRationWithThread = 3;
/// The thread is rented too: it starts once the backend has had this much to do.
constexpr Work kPriceOfThread = 600'000;
/// Libraries, the collector and full code are not counted, so work passes slower than its measure.
constexpr Work kUncountedFactor = 2;
/// A function that does not run for this long when it is its turn is not hot now.
constexpr Work kTurn = 10'000;
/// The worker goes on with one while the state installs and translates.
constexpr size_t kMostJobsOfWorker = 2;

bool isDiscarded(const Job& job) {
    return job.code() != nullptr && job.code()->isDiscarded;
}

} // namespace

void Queue::advance(Work work) noexcept {
    now_ += work;
    debt_ = std::max<Work>(debt_ - work * ration(), 0);
    if (!running_.empty())
        runJobs();
    if (!waiting_.empty() && hasRoom())
        callNext();
}

Work Queue::ration() const {
    return options_.compileThread ? kRationWithThread : 1;
}

bool Queue::hasCredit() const {
    return debt_ <= (options_.stressSteps ? 0 : kMostCredit * ration());
}

bool Queue::hasRoom() const {
    return hasCredit() && running_.size() < (options_.compileThread ? kMostJobsOfWorker : 1);
}

void Queue::callNext() noexcept {
    if (called_ != nullptr && now_ > calledUntil_)
        withdraw(called_);
    if (called_ != nullptr || waiting_.empty())
        return;
    called_ = waiting_.begin()->second;
    calledUntil_ = now_ + kTurn;
    setBudget(called_, 0);
}

bool Queue::isTurnOf(vm::Proto* proto, int64_t priority) {
    const std::pair key{priority, proto->id};
    const bool isTurn =
        hasRoom() && (proto == called_ || waiting_.empty() || key >= waiting_.begin()->first);
    withdraw(proto);
    if (!isTurn) {
        waiting_.emplace(key, proto);
        dataOf(proto)->priority = priority;
    }
    return isTurn;
}

void Queue::withdraw(vm::Proto* proto) noexcept {
    if (int64_t& priority = dataOf(proto)->priority; priority != 0)
        waiting_.erase({std::exchange(priority, 0), proto->id});
    if (called_ == proto)
        called_ = nullptr;
}

void Queue::start(lua_State* L, const Request& request) {
    const Pauses::Busy busy(pauses_);
    const Work free = running_.empty() ? now_ : std::max(now_, running_.back().due.value_or(0));
    Entry& entry = running_.emplace_back();
    try {
        entry.job = installer_.start(L, request);
    } catch (...) {
        running_.pop_back();
        throw;
    }
    Job& job = *entry.job;
    debt_ += costs_.scaled(job.cost());
    backendWork_ += job.costOfStages();
    if (job.code() == nullptr) {
        // Nothing tells the cache of it, so its function could die while it waited.
        const std::unique_ptr<Job> refused = std::move(entry.job);
        running_.pop_back();
        installer_.finish(*refused);
    } else if (options_.compileThread && (backendWork_ >= kPriceOfThread || options_.stressSteps)) {
        entry.due = free + costs_.scaled(job.costOfStages() / kUncountedFactor);
        if (!worker_)
            worker_.emplace();
        if (!job.callsHost())
            worker_->give(job);
    } else if (job.cost() < kSlice / 2) {
        runJobs();
    }
}

bool Queue::runStages(Entry& entry) {
    Job& job = *entry.job;
    if (entry.due) {
        std::optional<Pauses::Waiting> waiting;
        if (worker_->isAtWorkOn(job))
            waiting.emplace(pauses_);
        worker_->await(job);
        return true;
    }
    for (const Work end = job.cost() + kSlice; hasCredit() && !job.isDone() && job.cost() < end;)
        debt_ += costs_.scaled(job.advance());
    return job.isDone();
}

void Queue::runJobs() {
    while (!running_.empty()) {
        Entry& entry = running_.front();
        if (entry.due ? now_ < *entry.due : !hasCredit())
            return;
        const Pauses::Busy busy(pauses_);
        if (isDiscarded(*entry.job)) {
            if (entry.due)
                worker_->takeBack(*entry.job);
            installer_.abandon(*entry.job);
        } else if (!runStages(entry)) {
            return;
        } else {
            try {
                installer_.finish(*entry.job);
            } catch (const std::bad_alloc&) {
                installer_.abandon(*entry.job);
            }
        }
        running_.pop_front();
    }
}

} // namespace kalua::jit
