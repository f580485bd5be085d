// What may happen to a state while one of its compilations is under way, with the compile thread
// and without. Like `threads` it is a program of its own, for ThreadSanitizer.
#include "Trial.h"
#include "support/system/GuardedNew.h"

#include <atomic>
#include <cstdio>
#include <thread>

namespace {

std::atomic<bool> isWorkerRefused = false;
thread_local bool isMainThread = false;

void closeAtOnce(Trial& /*trial*/) {}

void collectLive(Trial& trial) {
    lua_gc(trial.L, LUA_GCCOLLECT, 0);
    trial.finish();
    require(trial.counter("compile.abandoned") == 0, "a job outlives a collection");
}

void collectDead(Trial& trial) {
    trial.run(kScript);
    lua_gc(trial.L, LUA_GCCOLLECT, 0);
    trial.finish();
    require(trial.counter("compile.abandoned") > 0, "the job of a dead function is given up");
}

void invalidate(Trial& trial) {
    trial.run("function Shape:area() return 1 end");
    trial.area = 1;
    trial.finish();
}

void starveHeap(Trial& trial) {
    trial.memory.grants = 0;
    for (int steps = 0; steps < 2'000; ++steps)
        require(trial.tryStep() != LUA_ERRRUN, "only memory is lacking");
    trial.memory.grants = SIZE_MAX;
    trial.finish();
}

/// If the thread is late the state runs the job itself, so it may take several to see a refusal.
void starveWorker() {
    isWorkerRefused = true;
    Trial trial(true);
    for (int tries = 0; trial.counter("compile.abandoned") == 0; ++tries) {
        require(tries < 1'000, "the thread is refused memory");
        trial.run(kScript);
        const unsigned before = trial.versions;
        trial.stepUntil(
            [&] { return trial.versions > before || trial.counter("compile.abandoned") > 0; });
    }
    isWorkerRefused = false;
    trial.finish();
}

} // namespace

bool kalua::test::isNewRefused() {
    return isWorkerRefused && !isMainThread;
}

int main() try {
    isMainThread = true;
    addEvents({closeAtOnce, collectLive, collectDead, invalidate, starveHeap});
    for (const Event event : allEvents()) {
        for (const bool hasThread : {false, true}) {
            // The event finds the thread before its first stage, in one, or after the last.
            for (const int delay : {0, 100, 400, 5'000}) {
                Trial trial(hasThread);
                std::this_thread::sleep_for(std::chrono::microseconds(delay));
                event(trial);
            }
        }
    }
    starveWorker();
} catch (const std::exception& error) {
    std::printf("it does not hold that %s\n", error.what());
    return 1;
}
