#include "support/system/Processes.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kalua::test {
namespace {

constexpr int kLateSignal = SIGPROF;

void check(bool hasSucceeded, const std::string& what) {
    if (!hasSucceeded)
        throw std::system_error(errno, std::generic_category(), what);
}

void redirect(int stream, const std::filesystem::path& path, int flags) {
    if (path.empty())
        return;
    const int file = open(path.c_str(), flags, S_IRUSR | S_IWUSR);
    check(file >= 0 && dup2(file, stream) >= 0 && close(file) == 0, path);
}

void enter(const Surroundings& surroundings) {
    constexpr int kAnew = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    redirect(STDIN_FILENO, surroundings.input, O_RDONLY);
    redirect(STDOUT_FILENO, surroundings.output,
             surroundings.refusesOutput ? O_RDONLY | O_CREAT : kAnew);
    redirect(STDERR_FILENO, surroundings.errors, kAnew);
    if (!surroundings.folder.empty())
        std::filesystem::current_path(surroundings.folder);
    if (!surroundings.home.empty())
        check(setenv("HOME", surroundings.home.c_str(), 1) == 0, "setenv");
}

/// The child holds the other end of `lifeline` for as long as it lives.
Ending await(pid_t child, int lifeline, std::chrono::milliseconds limit) {
    pollfd request{lifeline, POLLIN, 0};
    const bool isOverdue =
        limit.count() != 0 && poll(&request, 1, static_cast<int>(limit.count())) == 0;
    if (isOverdue)
        kill(child, SIGKILL);
    close(lifeline);
    int status = 0;
    check(waitpid(child, &status, 0) == child, "waitpid");
    if (WIFEXITED(status))
        return {WEXITSTATUS(status)};
    if (isOverdue || WTERMSIG(status) == kLateSignal)
        return {.cause = "it ran out of time", .isLate = true};
    return {.cause = strsignal(WTERMSIG(status))};
}

template <class Work>
Ending runChild(const Surroundings& surroundings, const Work& work) {
    std::array<int, 2> lifeline{};
    check(pipe(lifeline.data()) == 0, "pipe");
    std::fflush(nullptr);
    const pid_t child = fork();
    check(child >= 0, "fork");
    if (child == 0) {
        // No exception may reach the copies of the parent's frames.
        [&]() noexcept { enter(surroundings), work(); }();
        _exit(0);
    }
    close(lifeline[1]);
    return await(child, lifeline[0], surroundings.limit);
}

} // namespace

Words commandFor(const char* program) {
    return {KALUA_EMULATOR program};
}

Ending runProgram(const Words& words, const Surroundings& surroundings) {
    std::vector<char*> arguments;
    for (const std::string& word : words)
        arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    return runChild(surroundings, [&] {
        constexpr int kNotFound = 127;
        execvp(arguments[0], arguments.data());
        std::perror(arguments[0]);
        _exit(kNotFound);
    });
}

Ending runErrand(Errand errand, std::span<std::byte> notes, const Words& words,
                 const Surroundings& surroundings) {
    void* shared =
        mmap(nullptr, notes.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    check(shared != MAP_FAILED, "mmap");
    std::memcpy(shared, notes.data(), notes.size());
    Ending ending = runChild(surroundings, [&] { errand.call(errand.function, shared, words); });
    std::memcpy(notes.data(), shared, notes.size());
    munmap(shared, notes.size());
    return ending;
}

void serveErrand() {}

void allowProcessorTime(std::chrono::seconds time) {
    const itimerval limit{.it_interval = {}, .it_value = {time.count(), 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

void endAsLate() {
    std::raise(kLateSignal);
}

} // namespace kalua::test
