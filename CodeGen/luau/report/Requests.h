// What a compilation is asked to record, beyond its code.
#pragma once

#include "Compile.h"
#include "kalua/CodeGen.h"
#include "runtime/Function.h"

#include <chrono>

namespace kalua::jit {

inline bool keepsRows(const JitOptions& options) {
    return (options.functionStatsFlags & FunctionStats_Enable) != 0;
}

void askForReports(backend::CompileOptions& wanted, const JitOptions& options);

backend::SourceLines sourceLinesOf(const vm::Proto* proto, const JitOptions& options);
std::string bytecodeListing(const vm::Proto* proto, const backend::SourceLines& sourceLines);

/// The first row of a function's passes: the making of its IR. It does nothing unless those rows
/// were asked for.
class TranslationRow {
public:
    explicit TranslationRow(const backend::CompileOptions& options);
    void finish(const backend::Function& function);
    void addTo(FunctionStats& stats);

private:
    using Clock = std::chrono::steady_clock;

    bool isWanted;
    Clock::time_point start;
    PassStats row;
};

} // namespace kalua::jit
