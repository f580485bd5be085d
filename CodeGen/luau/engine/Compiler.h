// One compilation: translation, then the backend.
#pragma once

#include "Compile.h"
#include "kalua/CodeGen.h"
#include "translate/Translate.h"

namespace kalua::jit {

class Listener;

/// Why a function is compiled.
enum class Cause : uint8_t { Asked, FirstCall, Calls, Loop, StayedHot, Exits, Discarded };

std::string_view describe(Cause cause);

struct Request {
    vm::Proto* proto;
    /// What `JitOptions` decide is filled in by the job.
    TranslateOptions translation{};
    Cause cause = Cause::Asked;
    /// The rent that has paid for it.
    Work work = 0;
};

struct Compiled {
    Request request;
    /// Empty if the function could not be translated.
    Translation translation{};
    backend::CompileResult result{};
    /// As estimated from the sizes of its IR.
    Work cost = 0;
    /// Slots that its frame takes, with the outgoing area.
    uint32_t frameExtent = 0;
};

/// Throws `std::invalid_argument` for a name in `disabledPasses` that is no pass.
void checkOptions(const JitOptions& options);
/// What the heap does to adapt, which users switch off like any pass.
inline constexpr std::string_view kNurserySizing = "nursery-sizing";
inline constexpr std::string_view kTableSizing = "table-sizing";
bool isEnabled(const JitOptions& options, std::string_view pass);

/// Translation reads the heap, so making a job and finishing it are for the state's thread. The
/// stages between touch nothing but the job, and so can run on any thread, one at a time.
///
/// A fault of the JIT's is a failure in the result. Only a lack of memory is thrown.
class Job {
public:
    Job(lua_State* L, const Request& request, const JitOptions& options, const Listener& listener);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    /// Null if the function could not be translated.
    [[nodiscard]] NativeCode* code() const { return compiled_.translation.code.get(); }
    [[nodiscard]] vm::Proto* proto() const { return compiled_.request.proto; }
    /// Listings ask the host for the source, which only the state's thread may do.
    [[nodiscard]] bool callsHost() const;
    /// What it has cost so far, and what all the stages are likely to.
    [[nodiscard]] Work cost() const { return compiled_.cost; }
    [[nodiscard]] Work costOfStages() const { return costOfStages_; }

    [[nodiscard]] bool isDone() const { return !stages_ || stages_->isDone(); }
    /// Runs one stage, and gives its cost.
    Work advance() noexcept;
    /// Runs the stages that are left. The job keeps the outcome.
    Compiled& finish();

private:
    void translate(lua_State* L, const JitOptions& options, const Listener& listener);

    Compiled compiled_;
    backend::CompileOptions wanted_;
    std::optional<backend::StagedCompilation> stages_;
    std::exception_ptr exception_;
    PassStats translating_;
    Work costOfStages_ = 0;
};

} // namespace kalua::jit
