// Runs a program, or a function of this one, in a process that may crash or hang.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace kalua::test {

/// In UTF-8.
using Words = std::vector<std::string>;

/// Whatever is empty stays as it is in this process.
struct Surroundings {
    std::filesystem::path folder{};
    std::filesystem::path home{};
    std::filesystem::path input{};
    std::filesystem::path output{};
    /// May be the same as `output`.
    std::filesystem::path errors{};
    /// Opens `output` so that each write fails.
    bool refusesOutput = false;
    /// On the wall clock.
    std::chrono::seconds limit{};
};

struct Ending {
    int status = 0;
    /// What ended the process, if it did not exit.
    std::string cause{};
    bool isLate = false;

    [[nodiscard]] bool isSuccess() const { return status == 0 && cause.empty(); }
};

/// The words that start a program of this build, which may need an emulator.
Words commandFor(const char* program);

/// A first word without a folder is looked for in PATH.
Ending runProgram(const Words& words, const Surroundings& surroundings);

/// An errand, with what restores its type.
struct Errand {
    using Function = void (*)();

    void (*call)(Function function, void* notes, const Words& words);
    Function function;
};

Ending runErrand(Errand errand, std::span<std::byte> notes, const Words& words,
                 const Surroundings& surroundings);

/// Where there is no `fork`, an errand starts the program again, so `main` must begin with this.
/// It returns only if the process is no errand.
void serveErrand();

/// Calls `errand` in a new process, which may or may not have a copy of this one's memory. What
/// it writes to `notes` comes back however it ends, so they can hold no address.
template <class Notes>
Ending runApart(void (*errand)(Notes&, const Words&), Notes& notes, const Words& words = {},
                const Surroundings& surroundings = {}) {
    static_assert(std::is_trivially_copyable_v<Notes>);
    const auto call = [](Errand::Function function, void* shared, const Words& given) {
        reinterpret_cast<decltype(errand)>(function)(*static_cast<Notes*>(shared), given);
    };
    return runErrand({call, reinterpret_cast<Errand::Function>(errand)},
                     std::as_writable_bytes(std::span(&notes, 1)), words, surroundings);
}

/// Ends this process as late once it has used that much more processor time, unless it is called
/// again before.
void allowProcessorTime(std::chrono::seconds time);
void endAsLate();

} // namespace kalua::test
