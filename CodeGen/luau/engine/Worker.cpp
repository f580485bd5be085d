#include "engine/Worker.h"

#include "support/Lasting.h"
#include "system/Cancellation.h"

#include <utility>

namespace kalua::jit {

namespace {

// A thread that was cancelled in a wait would leave a job to the worker, and then free it.
using backend::system::DeferredCancellation;

/// A host's static objects may hold states, and not every library's mutex is a plain constant.
std::mutex& allMutex() {
    static backend::Lasting<std::mutex> mutex;
    return mutex.value;
}

} // namespace

Worker::Worker() {
    std::mutex& all = allMutex();
    static const bool handlesForks =
        system::callAroundForks(beforeFork, afterForkInParent, afterForkInChild);
    // With no thread, the state runs each job when it is due.
    isEnding_ = !handlesForks;
    const std::scoped_lock lock(all);
    next_ = std::exchange(first, this);
}

Worker::~Worker() {
    const DeferredCancellation uninterrupted;
    {
        const std::scoped_lock lock(mutex_);
        isEnding_ = true;
    }
    changed_.notify_all();
    if (thread_)
        system::join(*thread_);
    const std::scoped_lock lock(allMutex());
    Worker** link = &first;
    while (*link != this)
        link = &(*link)->next_;
    *link = next_;
}

void Worker::give(Job& job) {
    {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(&job);
        if (!thread_ && !isEnding_)
            thread_ = system::startThread(task_);
    }
    changed_.notify_all();
}

void Worker::await(Job& job) {
    const DeferredCancellation uninterrupted;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return current_ != &job; });
    std::erase(jobs_, &job);
}

bool Worker::isAtWorkOn(const Job& job) {
    const std::scoped_lock lock(mutex_);
    return current_ == &job;
}

void Worker::takeBack(Job& job) {
    const DeferredCancellation uninterrupted;
    std::unique_lock lock(mutex_);
    std::erase(jobs_, &job);
    changed_.wait(lock, [&] { return current_ != &job; });
}

void Worker::work() {
    std::unique_lock lock(mutex_);
    for (;;) {
        changed_.wait(lock, [&] { return isEnding_ || !jobs_.empty(); });
        if (isEnding_)
            return;
        Job& job = *(current_ = jobs_.front());
        while (!isEnding_ && !jobs_.empty() && jobs_.front() == &job && !job.isDone()) {
            lock.unlock();
            {
                const std::scoped_lock running(stage_);
                job.advance();
            }
            lock.lock();
        }
        std::erase(jobs_, &job);
        current_ = nullptr;
        changed_.notify_all();
    }
}

void Worker::beforeFork() {
    allMutex().lock();
    for (Worker* worker = first; worker != nullptr; worker = worker->next_) {
        worker->stage_.lock();
        worker->mutex_.lock();
    }
}

void Worker::afterForkInParent() {
    for (Worker* worker = first; worker != nullptr; worker = worker->next_) {
        worker->mutex_.unlock();
        worker->stage_.unlock();
    }
    allMutex().unlock();
}

void Worker::afterForkInChild() {
    for (Worker* worker = first; worker != nullptr; worker = worker->next_) {
        worker->thread_.reset();
        worker->current_ = nullptr;
        // It may count the lost thread as waiting, and then even destroying it would hang.
        std::construct_at(&worker->changed_);
    }
    afterForkInParent();
}

} // namespace kalua::jit
