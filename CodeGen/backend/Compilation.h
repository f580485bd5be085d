// What the stages of one compilation share.
#pragma once

#include "Compile.h"
#include "stats/CodeMapper.h"

#include <chrono>
#include <stdexcept>

namespace kalua::backend {

/// Ends a compilation; `compile` turns it into the result's failure.
class CompileError : public std::runtime_error {
public:
    CompileError(Failure kind, const std::string& reason) : runtime_error(reason), failure(kind) {}
    Failure failure;
};

/// The same for a function that is past one of the backend's limits, through no fault of anyone's.
class LimitError : public CompileError {
public:
    using CompileError::CompileError;
};

class PassScope;

struct Compilation {
    Function& function;
    const CompileOptions& options;
    CompileResult& result;
    /// For side tables; freed when the compilation ends.
    Arena scratch{};
    PassScope* currentPass = nullptr;
    /// The part of `rematerialization` that is left to selection.
    bool sharesExtensions = false;
    /// Used only with `mapCode`.
    CodeMapper mapper{function, result};
};

/// Records a row of `FunctionStats::passes` for its lifetime, if those were asked for. Scopes nest.
class PassScope {
public:
    PassScope(Compilation& compilation, std::string_view name);
    PassScope(const PassScope&) = delete;
    PassScope& operator=(const PassScope&) = delete;
    ~PassScope();

private:
    using Clock = std::chrono::steady_clock;

    Compilation& compilation_;
    PassScope* outer_ = nullptr;
    size_t row_ = 0;
    /// Before and after this scope's own bookkeeping.
    Clock::time_point opened_;
    Clock::time_point started_;
    Clock::duration nested_{};
};

} // namespace kalua::backend
