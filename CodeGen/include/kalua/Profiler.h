// Where a run's time went, joined with the JIT's remarks. This is what `kalua explain` prints.
#pragma once

#include "kalua/LoweringStats.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

struct lua_State;

namespace kalua {

/// All figures are shares of the samples, from 0 to 1.
struct Profile {
    struct Place {
        std::string source;
        int line = -1;
        std::string function;
        double share = 0;
        /// The causes, the costliest first. With none, the time is just the line's work.
        std::vector<Remark> remarks;
    };

    /// A function whose compiling took more of the state's time than its code is likely to have
    /// saved, if that ran three times as fast as the interpreter would have.
    struct Unpaid {
        std::string source;
        int line = -1;
        std::string function;
        unsigned compilations = 0;
        double compiling = 0;
        double native = 0;
    };

    /// What the state was busy with. Each has its share below.
    enum class Activity : uint8_t { Interpreter, Native, Runtime, Libraries, Collector, Compiler };

    struct Function {
        /// "[C]" for a C function, which has no line.
        std::string source;
        int line = -1;
        std::string name;
    };

    struct Frame {
        enum class Tier : uint8_t { Interpreted, Native, Inlined, C };

        /// An index in `functions`.
        size_t function = 0;
        /// The one that was running, or the function's own if that is not known.
        int line = -1;
        Tier tier = Tier::Interpreted;
        /// Of a native or inlined frame, the index of its compilation in
        /// `LoweringStats::functions` if rows are kept; otherwise -1.
        int row = -1;
    };

    struct Stack {
        /// The innermost first. Under those of a coroutine come those of what resumed it. There
        /// are none while the host itself loads a chunk or collects.
        std::vector<Frame> frames;
        Activity activity = Activity::Interpreter;
        size_t samples = 0;
    };

    /// One kind of work, wherever it was done. No sample is in two.
    struct Cost {
        /// A few words, such as "collecting garbage".
        std::string what;
        /// Why there is so much of it, if that is known.
        std::string why;
        double share = 0;
        /// The costliest first, without remarks.
        std::vector<Place> places;
    };

    /// A change to the program that is likely to pay.
    struct Advice {
        /// The cause and the change, at the costliest of `places`.
        Remark remark;
        /// The time that the cause explains, and the part of it that the change should save.
        double share = 0;
        double gain = 0;
        /// Where that time is spent: the costliest first, without remarks.
        std::vector<Place> places;
    };

    struct Event {
        enum class Kind : uint8_t { Compilation, Exit, MinorCollection, MajorCollection };

        Kind kind = Kind::Compilation;
        /// In seconds since the profiler was made. A compilation lasts from its translation until
        /// it is installed, and an exit takes no time.
        double start = 0;
        double end = 0;
        /// As `Frame::row`.
        int row = -1;
        /// The function that was compiled, or the place of the exit.
        std::string source{};
        int line = -1;
        std::string function{};
        std::string reason{};
        /// One event stands for several like it that came close together.
        uint64_t count = 1;
    };

    size_t samples = 0;
    double interpreter = 0;
    double native = 0;
    /// The slow paths and C routines that native code calls.
    double runtime = 0;
    double libraries = 0;
    /// With sweeping and finding free memory.
    double collector = 0;
    /// From source to bytecode as well as to native code, but without the compile thread's time.
    double compiler = 0;
    /// The costliest first.
    std::vector<Place> places;
    /// The greatest loss first.
    std::vector<Unpaid> unpaid{};

    /// On the wall clock, since the profiler was made.
    double seconds = 0;
    std::vector<Function> functions{};
    /// Each sample is in one.
    std::vector<Stack> stacks{};
    /// The greatest share first, and the greatest gain first.
    std::vector<Cost> costs{};
    std::vector<Advice> advice{};
    /// By their start.
    std::vector<Event> timeline{};
};

/// Signals belong to the host, so it keeps the timer and calls `sample`. Native code that is
/// compiled from now on is seen line by line. For remarks, configure the state with
/// `JitOptions::recordRemarks`.
class Profiler {
public:
    enum class Detail : uint8_t {
        /// Only `stacks`, `functions` and the shares of activities, which costs the least.
        Stacks,
        Everything,
    };

    explicit Profiler(lua_State* L);
    Profiler(lua_State* L, Detail detail);
    Profiler(const Profiler&) = delete;
    Profiler& operator=(const Profiler&) = delete;
    ~Profiler();

    /// For the handler of a signal that has interrupted the state's own thread.
    /// `context` is the third argument of a handler that was set with `SA_SIGINFO`.
    ///
    /// On Windows another thread calls it while the state's is suspended, with the `CONTEXT` that
    /// `GetThreadContext` gives for `CONTEXT_CONTROL | CONTEXT_INTEGER`.
    void sample(const void* context) noexcept;
    /// The same for a plain handler. On Linux it looks for the context on the handler's stack.
    /// Elsewhere it has none, and so cannot tell where in native code the state is.
    void sample() noexcept;

    /// Stop the signals first. The state must still be open.
    [[nodiscard]] Profile profile() const;

private:
    class Sampler;
    std::unique_ptr<Sampler> sampler_;
};

} // namespace kalua

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
