// The compile thread of one state.
//
// It runs the stages of jobs in the order given, and touches nothing else. The state can take a job
// back between any two stages, so nothing depends on the thread: if it is late, could not be
// started, or was left behind by `fork`, the state runs the rest itself.
#pragma once

#include "engine/Compiler.h"
#include "system/Thread.h"

#include <condition_variable>
#include <mutex>

namespace kalua::jit {

class Worker {
public:
    Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    /// Waits for no more than the stage that is running.
    ~Worker();

    /// The job is the worker's until `await` or `takeBack` has returned.
    void give(Job& job);
    /// Waits for the job to be done if the thread is at work on it.
    void await(Job& job);
    [[nodiscard]] bool isAtWorkOn(const Job& job);
    void takeBack(Job& job);

private:
    void work();

    // No stage may be half done at a `fork`, since the child would have it so for ever.
    static void beforeFork();
    static void afterForkInParent();
    static void afterForkInChild();

    /// Held by the thread while a stage runs, and never together with `mutex_`.
    std::mutex stage_;
    /// Guards the rest.
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Job*> jobs_;
    /// The job that the thread may be touching.
    Job* current_ = nullptr;
    system::Task task_{[](void* self) { static_cast<Worker*>(self)->work(); }, this};
    std::optional<system::Thread> thread_;
    bool isEnding_ = false;

    /// All the workers of the process form a list, under `allMutex()`.
    static constinit inline Worker* first = nullptr;
    Worker* next_ = nullptr;
};

} // namespace kalua::jit
