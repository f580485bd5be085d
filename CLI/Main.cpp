#include "Commands.h"
#include "Files.h"

#include <cstdio>
#include <exception>

#include <malloc.h>

namespace kalua::cli {
namespace {

/// By default the C library keeps giving memory back and asking for it again. Each page that is
/// touched anew costs microseconds.
void keepMemoryMapped([[maybe_unused]] const Options& options) {
#ifdef __GLIBC__
    constexpr int megabyte = 1 << 20;
    mallopt(M_TOP_PAD, megabyte);
    mallopt(M_MMAP_THRESHOLD, 32 * megabyte);
    mallopt(M_TRIM_THRESHOLD, 64 * megabyte);
    // The compile thread works in what the translator has just freed.
    if (options.command != Command::Compile)
        mallopt(M_ARENA_MAX, 1);
#endif
}

ExitStatus dispatch(const Options& options) {
    keepMemoryMapped(options);
    switch (options.command) {
    case Command::Compile: return compileCommand(options);
    case Command::Ir: return irCommand(options);
    case Command::Diff: return diffCommand(options);
    case Command::Explain:
    case Command::Run: break;
    }
    return runCommand(options);
}

ExitStatus execute(std::vector<std::string> arguments) try {
    auto parsed = parseCommandLine(std::move(arguments));
    if (auto* status = std::get_if<ExitStatus>(&parsed))
        return *status;

    ExitStatus status = dispatch(std::get<Options>(parsed));
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
        throw std::runtime_error("cannot write to standard output");
    return status;
} catch (const std::exception& error) {
    printFailure(error);
    return ExitStatus::Failure;
}

} // namespace
} // namespace kalua::cli

int main(int argc, char** argv) {
    return static_cast<int>(kalua::cli::execute({argv + 1, argv + argc}));
}
