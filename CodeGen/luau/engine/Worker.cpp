#include "engine/Worker.h"

#include <csignal>
#include <utility>

namespace kalua::jit {

namespace {

/// Linux may start a thread on the core of its maker, which then waits milliseconds to be moved. If
/// any of this fails, that is all that happens.
void startOnAnotherCore(pthread_attr_t& attributes, cpu_set_t allowed) {
    CPU_CLR(sched_getcpu(), &allowed);
    if (CPU_COUNT(&allowed) > 0)
        pthread_attr_setaffinity_np(&attributes, sizeof(allowed), &allowed);
}

} // namespace

Worker::Worker() {
    static const bool handlesForks =
        pthread_atfork(beforeFork, afterForkInParent, afterForkInChild) == 0;
    // With no thread, the state runs each job when it is due.
    isEnding_ = !handlesForks;
    const std::scoped_lock lock(allMutex);
    next_ = std::exchange(first, this);
}

Worker::~Worker() {
    {
        const std::scoped_lock lock(mutex_);
        isEnding_ = true;
    }
    changed_.notify_all();
    if (thread_)
        pthread_join(*thread_, nullptr);
    const std::scoped_lock lock(allMutex);
    Worker** link = &first;
    while (*link != this)
        link = &(*link)->next_;
    *link = next_;
}

// Signals are the host's, whose handlers do not expect to run on this thread.
void Worker::startThread() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto body = [](void* worker) -> void* {
        static_cast<Worker*>(worker)->work();
        return nullptr;
    };
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof(allowed), &allowed);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    startOnAnotherCore(attributes, allowed);
    if (pthread_t made{}; pthread_create(&made, &attributes, body, this) == 0) {
        thread_ = made;
        pthread_setaffinity_np(made, sizeof(allowed), &allowed);
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Worker::give(Job& job) {
    {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(&job);
        if (!thread_ && !isEnding_)
            startThread();
    }
    changed_.notify_all();
}

void Worker::await(Job& job) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return current_ != &job; });
    std::erase(jobs_, &job);
}

bool Worker::isAtWorkOn(const Job& job) {
    const std::scoped_lock lock(mutex_);
    return current_ == &job;
}

void Worker::takeBack(Job& job) {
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
    allMutex.lock();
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
    allMutex.unlock();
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
