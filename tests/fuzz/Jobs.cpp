// What may happen to a state while one of its compilations is under way, with the compile thread
// and without. Like Threads.cpp it is a program of its own, for ThreadSanitizer.
#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "support/Host.h"

#include <atomic>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

/// Its `step` is too large to be compiled at once.
const std::string kScript = R"(
    Shape = {} Shape.__index = Shape
    function Shape:area() return self.side * self.side end
    local shape, seen = setmetatable({ side = 3 }, Shape), {}
    function step(n)
        local sum = shape:area()
        for i = 1, 4 do sum += if i % 2 == 0 then #{ n, i } else n end
)" + [] {
    std::string stores;
    for (int line = 0; line < 40; ++line)
        stores += "seen[n] = sum seen[sum] = n ";
    return stores;
}() + "return sum end";
constexpr int kMostSteps = 100'000;
constexpr bool kIsEmulated = KALUA_IS_EMULATED != 0;

std::atomic<bool> isWorkerRefused = false;
thread_local bool isMainThread = false;

void require(bool holds, const char* claim) {
    if (!holds)
        throw std::logic_error(claim);
}

/// A state whose first compilation has been translated, and is not yet installed.
class Trial {
public:
    explicit Trial(bool hasThread) {
        luaL_openlibs(L);
        const auto onInstall = [this](const void*, size_t, const std::string& name) {
            hasInstalled_ = true;
            versions += name.ends_with("step") ? 1 : 0;
        };
        kalua::configure(L, {.onInstall = onInstall,
                             .verify = true,
                             .compileThread = hasThread,
                             .onPause = [this](double, double) { hasPaused_ = true; }});
        run(kScript);
        stepUntil([&] {
            return std::exchange(hasPaused_, false) && !std::exchange(hasInstalled_, false);
        });
        require(versions == 0, "the job is under way");
    }
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial() { lua_close(L); }

    void run(std::string_view source) const {
        require(loadSource(L, "=script", source), "the script loads");
        luau_codegen_compile(L, -1);
        lua_call(L, 0, 0);
    }

    [[nodiscard]] int tryStep() const {
        lua_getglobal(L, "step");
        lua_pushinteger(L, 5);
        const int status = lua_pcall(L, 1, 1, 0);
        require(status != LUA_OK || lua_tointeger(L, -1) == area + 14, "the result is right");
        lua_pop(L, 1);
        return status;
    }

    template <typename IsDone>
    void stepUntil(IsDone isDone) const {
        for (int steps = 0; !isDone(); ++steps)
            require(steps < kMostSteps && tryStep() == LUA_OK, "the state gets there");
    }

    void finish() const {
        stepUntil([&] { return versions > 0; });
        require(tryStep() == LUA_OK && counter("compile.faults") == 0, "the code runs");
    }

    [[nodiscard]] uint64_t counter(const char* name) const {
        return kalua::report(L).counters.at(name);
    }

    Memory memory;
    lua_State* L = lua_newstate(Memory::allocate, &memory);
    int area = 9;
    /// Of `step`.
    unsigned versions = 0;

private:
    bool hasPaused_ = false;
    bool hasInstalled_ = false;
};

void closeAtOnce(Trial& /*trial*/) {}

/// No thread can start from now on, since none can have its stack.
void refuseThreads() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SIZE_MAX / 4);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    pthread_t thread{};
    const auto idle = [](void*) -> void* { return nullptr; };
    require(pthread_create(&thread, nullptr, idle, nullptr) != 0, "threads are refused");
}

template <bool ChildMayHaveThreads>
void forkAndGoOn(Trial& trial) {
    const pid_t child = fork();
    require(child >= 0, "fork works");
    // QEMU 7.2 itself aborts at a new thread in the child of a process that had several.
    if (child == 0 && (!ChildMayHaveThreads || kIsEmulated))
        refuseThreads();
    trial.finish();
    if (child == 0) {
        trial.run(kScript);
        const unsigned before = trial.versions;
        trial.stepUntil([&] { return trial.versions > before; });
        lua_close(trial.L);
        _exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child goes on compiling");
}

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

// The linker puts `guardedNew` in front of `operator new`, which cannot be replaced in a program
// that has ThreadSanitizer's.
void* realNew(size_t size) asm("__real__Znwm");
void* guardedNew(size_t size) asm("__wrap__Znwm");

void* guardedNew(size_t size) {
    if (isWorkerRefused && !isMainThread)
        throw std::bad_alloc();
    return realNew(size);
}

int main() try {
    isMainThread = true;
    for (const auto event : {closeAtOnce, forkAndGoOn<true>, forkAndGoOn<false>, collectLive,
                             collectDead, invalidate, starveHeap}) {
        for (const bool hasThread : {false, true}) {
            // The event finds the thread before its first stage, in one, or after the last.
            for (const useconds_t delay : {0, 100, 400, 5'000}) {
                Trial trial(hasThread);
                usleep(delay);
                event(trial);
            }
        }
    }
    starveWorker();
} catch (const std::exception& error) {
    std::printf("it does not hold that %s\n", error.what());
    return 1;
}
