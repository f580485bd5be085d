#include "engine/Batch.h"

#include "engine/FunctionIds.h"
#include "engine/Worker.h"

namespace kalua::jit {

namespace {

/// Twice what it takes to start and end the thread.
constexpr Work kSmallestBatch = 150'000;
/// Bounds the IR that is held at one time; about 30 ms of the backend's.
constexpr Work kLargestBatch = 15'000'000;

/// The compile thread takes jobs from the front, and the caller from the back.
class Batch {
public:
    Batch(const JitOptions& options, Listener& listener) : options_(options), listener_(listener) {}

    void add(lua_State* L, vm::Proto* proto, const std::string& id) {
        jobs_.emplace_back(std::make_unique<Job>(L, Request{proto}, options_, listener_), id);
        Job& job = *jobs_.back().first;
        cost_ += job.costOfStages();
        if (!options_.compileThread || job.callsHost() || cost_ > kLargestBatch)
            return finish();
        if (!worker_ && cost_ >= kSmallestBatch)
            worker_.emplace();
        for (; worker_ && given_ < jobs_.size(); ++given_)
            worker_->give(*jobs_[given_].first);
    }

    void finish() {
        for (size_t index = jobs_.size(); index-- > 0;) {
            Job* job = jobs_[index].first.get();
            if (worker_)
                worker_->await(*job);
            while (!job->isDone())
                job->advance();
        }
        for (const auto& [job, id] : jobs_)
            listener_.compiled(job->finish(), id, 0);
        jobs_.clear();
        given_ = 0;
        cost_ = 0;
    }

private:
    const JitOptions& options_;
    Listener& listener_;
    std::vector<std::pair<std::unique_ptr<Job>, std::string>> jobs_;
    size_t given_ = 0;
    Work cost_ = 0;
    /// It goes first, while the jobs are still there.
    std::optional<Worker> worker_;
};

} // namespace

void compileChunk(lua_State* L, vm::Proto* outermost, const JitOptions& options,
                  Listener& listener) {
    Batch batch(options, listener);
    forEachFunction(outermost,
                    [&](vm::Proto* proto, const std::string& id) { batch.add(L, proto, id); });
    batch.finish();
}

} // namespace kalua::jit
