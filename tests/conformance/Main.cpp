// Runs upstream Luau's conformance scripts: each in a host, and those that need none through the
// `kalua` command as well.
#include "Excuses.h"
#include "Host.h"
#include "support/Files.h"
#include "support/system/Processes.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <map>

namespace conformance {
namespace {

using namespace kalua::test;
using kalua::JitMode;
namespace fs = std::filesystem;

constexpr std::chrono::seconds kTimePerScript{120};
constexpr int kWrongCall = 2;
const std::map<std::string, JitMode> kModes = {
    {"auto", JitMode::Auto}, {"off", JitMode::Off}, {"eager", JitMode::Eager}};

struct Options {
    std::string mode = "auto";
    int optimization = 1;
    bool stressRegisters = false;
    std::string compiler;
    std::string folder;
    std::vector<std::string> scripts;
};

void describe(CLI::App& app, Options& options) {
    app.add_option("--jit", options.mode)->check(CLI::IsMember(kModes));
    app.add_option("-O", options.optimization)->check(CLI::Range(0, 2));
    app.add_flag("--stress-regs", options.stressRegisters);
    app.add_option("--compiler", options.compiler,
                   "Upstream's luau-compile, to run the scripts from its bytecode");
    app.add_option("FOLDER", options.folder, "tests/conformance of upstream Luau 0.735")
        ->required();
    app.add_option("SCRIPT", options.scripts, "Only these, named without .luau");
}

bool announce(const std::string& title, const Ending& ending) {
    std::cout << (ending.isSuccess() ? "ok     " : "FAILED ") << title;
    if (!ending.cause.empty())
        std::cout << " (" << ending.cause << ')';
    std::cout << '\n' << std::flush;
    return ending.isSuccess();
}

/// It has a process of its own, so that a crash or a hang fails only that run.
Ending runInHost(const Options& options, const Plan& plan, const std::string& source,
                 const std::string& bytecode) {
    struct Notes {
        size_t plan;
        JitMode mode;
        bool stressRegisters;
        int optimization;
    } notes{static_cast<size_t>(&plan - plans().data()), kModes.at(options.mode),
            options.stressRegisters, options.optimization};
    const auto execute = [](Notes& given, const Words& words) {
        kalua::JitOptions jit{.mode = given.mode, .verify = true};
        jit.stressRegisters = given.stressRegisters;
        Run{plans()[given.plan], jit, given.optimization}.execute(words[0], words[1]);
    };
    return runApart(+execute, notes, {source, bytecode}, {.limit = kTimePerScript});
}

/// Scripts check their own name in messages, so the command runs in the script's folder.
Ending runCommand(const Options& options, const fs::path& script) {
    Words words = commandFor(KALUA_COMMAND);
    if (options.stressRegisters)
        words.emplace_back("--stress=regs");
    words.insert(words.end(), {"--jit=" + options.mode, "-O" + std::to_string(options.optimization),
                               nameOf(script.filename())});
    const fs::path folder = script.parent_path();
    return runProgram(words,
                      {.folder = folder, .output = folder / "output", .limit = kTimePerScript});
}

std::string compileWithUpstream(const Options& options, const Plan& plan, const fs::path& script) {
    const fs::path output = fs::path(script).concat("c");
    const int level = std::min(options.optimization, plan.highestLevel);
    const Ending ending = runProgram({options.compiler, "--binary", "-O" + std::to_string(level),
                                      "-g" + std::to_string(plan.debugLevel), nameOf(script)},
                                     {.output = output, .limit = kTimePerScript});
    if (!announce("compiling " + nameOf(script.filename()), ending))
        throw std::runtime_error("cannot compile " + nameOf(script));
    return readFile(output);
}

int runAll(const Options& options) {
    const std::vector<Excuse> excuses = readExcuses(KALUA_EXCUSES);
    const TemporaryFolder scratch;
    int runs = 0;
    int passes = 0;
    const auto count = [&](const std::string& title, const Ending& ending) {
        ++runs;
        passes += announce(title, ending) ? 1 : 0;
    };
    for (const Plan& plan : plans()) {
        const auto& chosen = options.scripts;
        if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), plan.script) == chosen.end())
            continue;
        const std::string name = std::string(plan.script) + ".luau";
        const std::string source =
            applyExcuses(excuses, plan.script, readFile(fs::path(options.folder) / name));
        const fs::path copy = scratch / name;
        writeFile(copy, source);
        // Upstream's command has no option for coverage.
        const bool isUpstreams = !options.compiler.empty() && plan.coverageLevel == 0;
        const std::string bytecode = isUpstreams ? compileWithUpstream(options, plan, copy) : "";
        count(name + " in the host", runInHost(options, plan, source, bytecode));
        if (plan.standsAlone && !isUpstreams)
            count(name + " from the command line", runCommand(options, copy));
    }
    std::cout << passes << " of " << runs << " runs passed; the suite has " << excuses.size()
              << " excuses\n";
    return runs > 0 && passes == runs ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace
} // namespace conformance

int main(int count, char** words) {
    kalua::test::serveErrand();
    conformance::Options options;
    CLI::App app("Runs upstream Luau's conformance scripts.");
    app.allow_windows_style_options(false); // a path may start with a slash
    describe(app, options);
    try {
        app.parse(count, words);
        return runAll(options);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? EXIT_SUCCESS : conformance::kWrongCall;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return conformance::kWrongCall;
    }
}
