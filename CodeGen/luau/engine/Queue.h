// The compilations that have been paid for, and the ration under which they run.
//
// Time here is the state's count of work: what the interpreter and quick code have run. The state
// earns credit as that passes, can save up only a little, and compiles only while it has some. So
// functions that get hot together are spread over many frames of the host.
//
// Without a thread, credit buys the stages of one job. With one it buys translations, and each job
// but the first few
// is installed at a due point that is fixed when it starts: after the work that its stages are
// estimated to take. If the thread is late then, the state waits. So the same run installs the same
// code at the same places, on any machine.
#pragma once

#include "engine/Costs.h"
#include "engine/Installer.h"
#include "engine/Pauses.h"
#include "engine/Worker.h"

#include <deque>
#include <map>

namespace kalua::jit {

class Queue {
public:
    Queue(const JitOptions& options, Installer& installer, Pauses& pauses)
        : options_(options), costs_(options), installer_(installer), pauses_(pauses) {}

    /// Lets `work` pass, and does the compiling that is then due.
    void advance(Work work) noexcept;
    /// Whether the ration would allow a compilation to start.
    [[nodiscard]] bool hasRoom() const;

    /// Whether it is the turn of a function that has paid `priority` thousandths of its price. If
    /// not it waits, and has its budget taken away when its turn comes, so that it asks again.
    bool isTurnOf(vm::Proto* proto, int64_t priority);
    void withdraw(vm::Proto* proto) noexcept;
    /// Only on its function's turn.
    void start(lua_State* L, const Request& request);

private:
    struct Entry {
        std::unique_ptr<Job> job;
        /// For one that the worker has. Any other is installed once credit has bought all its
        /// stages.
        std::optional<Work> due;
    };

    /// How much compiling each unit of work earns.
    [[nodiscard]] Work ration() const;
    [[nodiscard]] bool hasCredit() const;
    void runJobs();
    /// Tells whether it is done.
    bool runStages(Entry& entry);
    void callNext() noexcept;

    const JitOptions& options_;
    const Costs costs_;
    Installer& installer_;
    Pauses& pauses_;

    Work now_ = 0;
    /// What has been spent and not yet earned back.
    Work debt_ = 0;
    /// The cost of the stages of all jobs so far.
    Work backendWork_ = 0;
    /// The hottest first, and then by id.
    std::map<std::pair<int64_t, int32_t>, vm::Proto*, std::greater<>> waiting_;
    /// The one that has been told of its turn, and when it loses that.
    vm::Proto* called_ = nullptr;
    Work calledUntil_ = 0;
    std::deque<Entry> running_;
    /// It goes first, while the jobs are still there.
    std::optional<Worker> worker_;
};

} // namespace kalua::jit
