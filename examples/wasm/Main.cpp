// Runs a WebAssembly program on kalua::backend alone; docs/wasm.md is its manual. It is an example
// and a benchmark, and no sandbox: give it only modules that you trust.
#include "Files.h"
#include "Reports.h"
#include "Wasi.h"

#include <CLI/CLI.hpp>

#include <chrono>
#include <iostream>

namespace {

using namespace wasm;
using Clock = std::chrono::steady_clock;

constexpr int kFailed = 1;
constexpr int kMisused = 2;
/// What a shell reports for a native program that aborts.
constexpr int kTrapped = 134;

struct Settings {
    /// The file, and then its own arguments.
    std::vector<std::string> arguments;
    ir::Options options;
    std::string emit;
    std::string function;
    bool onlyCompiles = false;
    bool printsStatistics = false;
    bool printsTimes = false;
};

void describe(CLI::App& app, Settings& settings) {
    ir::Options& options = settings.options;
    const std::vector<std::string_view> passes = ir::passNames();
    app.add_option("FILE", settings.arguments, "The module, and then its arguments")->required();
    app.positionals_at_end();
    app.add_flag("--fast", options.fast, "Compile as quickly as possible");
    app.add_flag("!--no-optimize", options.optimize, "Run no pass");
    app.add_option("--disable-pass", options.disabledPasses, "Switch off these passes")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector<std::string>(passes.begin(), passes.end())));
    app.add_option("--threads", options.threads, "Compile on this many threads")
        ->check(CLI::Range(1, 1024));
    app.add_flag("--verify", options.verify, "Verify each pass and the register allocation");
    app.add_flag("--stress-registers", options.stressRegisters, "Allocate from few registers");
    app.add_flag("--compile-only", settings.onlyCompiles, "Do not run the program");
    app.add_flag("--codegen-stats", settings.printsStatistics, "Print statistics of the code");
    app.add_flag("--time", settings.printsTimes, "Print the times of compiling and of running");
    app.add_flag("--perf", options.describeToPerf, "Describe the code to Linux perf");
    app.add_flag("--gdb", options.describeToGdb, "Describe the code to GDB");
    app.add_option("--emit", settings.emit, "Print a listing, and do not run the program")
        ->check(CLI::IsMember({"ir", "asm"}));
    app.add_option("--function", settings.function, "List, or give statistics of, this one only");
}

void printTime(const Settings& settings, const char* what, Clock::time_point start) {
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (settings.printsTimes)
        std::cerr << what << ": " << std::fixed << std::setprecision(3) << time.count() << " ms\n";
}

/// The backend examines the processor on first use, which is no part of compiling a program.
void startBackend(const ir::Options& options) {
    ir::Builder empty("empty", {}, ir::Type::Void);
    empty.ret();
    empty.finish().compile(options);
}

/// Gives the program's exit status.
int runCommand(const Program& program, const std::vector<std::string>& arguments) {
    Wasi wasi;
    wasi.arguments = arguments;
    Instance instance(program,
                      [&](const Import& import) { return wasi.resolve(program.module(), import); });
    wasi.memory = instance.memory();

    const Extern start = instance.findExport("_start");
    const auto* function = std::get_if<const Callable*>(&start);
    if (function == nullptr || (*function)->typeId != FunctionType({}, {}).id)
        throw std::runtime_error("the module exports no `_start` without parameters and results");
    try {
        instance.initialize();
        run(**function, nullptr);
        return 0;
    } catch (const Exit& exit) {
        return exit.status;
    }
}

int compileAndRun(Settings& settings) {
    settings.options.listIr = settings.emit == "ir";
    settings.options.listAssembly = settings.emit == "asm";
    std::vector<uint8_t> file = readFile(settings.arguments[0]);

    if (settings.printsTimes)
        startBackend(settings.options);
    const Clock::time_point compiling = Clock::now();
    const Program program(std::move(file), settings.options);
    printTime(settings, "compile", compiling);

    if (settings.printsStatistics)
        printStatistics(std::cerr, program.code(), settings.function);
    if (!settings.emit.empty())
        printListings(std::cout, program.code(), settings.function);
    if (settings.onlyCompiles || !settings.emit.empty())
        return 0;

    const Clock::time_point running = Clock::now();
    const int status = runCommand(program, settings.arguments);
    printTime(settings, "run", running);
    return status;
}

} // namespace

int main(int argc, char** argv) {
    CLI::App app("Runs a WebAssembly program. It is no sandbox: run only what you trust.");
    Settings settings;
    describe(app, settings);
    try {
        app.parse(argc, argv);
        return compileAndRun(settings);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kMisused;
    } catch (const std::exception& error) {
        std::cerr << settings.arguments.at(0) << ": " << error.what() << '\n';
        return dynamic_cast<const Trap*>(&error) != nullptr ? kTrapped : kFailed;
    }
}
