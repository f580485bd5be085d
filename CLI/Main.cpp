#include "Commands.h"
#include "Files.h"
#include "system/Process.h"

#include <cstdio>
#include <exception>

namespace kalua::cli {
namespace {

ExitStatus dispatch(const Options& options) {
    // The compile thread of a run works in what the translator has just freed.
    system::keepMemoryMapped(options.command != Command::Compile);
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
    kalua::cli::system::prepareStreams();
    return static_cast<int>(kalua::cli::execute({argv + 1, argv + argc}));
}
