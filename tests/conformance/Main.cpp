// Runs upstream Luau's conformance scripts: each in a host, and those that need none through the
// `kalua` command as well.
#include "Excuses.h"
#include "Host.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <getopt.h>
#include <iostream>
#include <map>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kSecondsPerScript = 120;
constexpr int kWrongCall = 2;
constexpr const char* kUsage =
    "usage: conformance [--jit=auto|off|eager] [-O0|1|2] [--stress-regs]\n"
    "                   [--compiler=LUAU-COMPILE] FOLDER [SCRIPT...]\n"
    "With --compiler, scripts run from the bytecode that upstream's compiler makes of them.\n"
    "FOLDER is tests/conformance of upstream Luau 0.735. A SCRIPT is named without .luau.";

struct Options {
    std::string mode = "auto";
    std::string optimization = "1";
    bool stressRegisters = false;
    std::string compiler;
    fs::path folder;
    std::vector<std::string> scripts;
};

Options parseOptions(int count, char** words) {
    const option known[] = {{"jit", required_argument, nullptr, 'j'},
                            {"stress-regs", no_argument, nullptr, 's'},
                            {"compiler", required_argument, nullptr, 'c'},
                            {}};
    Options options;
    for (int letter = 0; (letter = getopt_long(count, words, "O:", known, nullptr)) != -1;) {
        switch (letter) {
        case 'j': options.mode = optarg; break;
        case 'O': options.optimization = optarg; break;
        case 's': options.stressRegisters = true; break;
        case 'c': options.compiler = optarg; break;
        default: throw std::runtime_error(kUsage);
        }
    }
    if (optind == count)
        throw std::runtime_error(kUsage);
    options.folder = words[optind];
    options.scripts.assign(words + optind + 1, words + count);
    return options;
}

template <typename T>
T choose(const std::map<std::string, T>& choices, const std::string& name) {
    if (!choices.contains(name))
        throw std::runtime_error(kUsage);
    return choices.at(name);
}

std::string readFile(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path.string());
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

/// Runs `work` in a process of its own, so that a crash or a hang fails only that run.
bool succeeds(const std::string& title, const std::function<void()>& work) {
    std::cout.flush();
    const pid_t child = fork();
    if (child == 0) {
        alarm(kSecondsPerScript);
        work();
        std::_Exit(EXIT_SUCCESS);
    }
    int status = 0;
    const bool passed = waitpid(child, &status, 0) == child && status == 0;
    std::cout << (passed ? "ok     " : "FAILED ") << title;
    if (WIFSIGNALED(status))
        std::cout << " (" << strsignal(WTERMSIG(status)) << ')';
    std::cout << '\n';
    return passed;
}

[[noreturn]] void become(std::vector<std::string> words, const fs::path& output) {
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string& word) { return word.data(); });
    if (std::freopen(output.c_str(), "w", stdout) != nullptr)
        execvp(arguments[0], arguments.data());
    fail("cannot run " + words[0]);
}

/// Scripts check their own name in messages, so the command runs in the script's folder.
[[noreturn]] void becomeCommand(const Options& options, const fs::path& script) {
    std::vector<std::string> words{KALUA_EMULATOR KALUA_COMMAND, "--jit=" + options.mode,
                                   "-O" + options.optimization, script.filename()};
    if (options.stressRegisters)
        words.insert(words.end() - 1, "--stress=regs");
    fs::current_path(script.parent_path());
    become(std::move(words), "/dev/null");
}

std::string compileWithUpstream(const Options& options, const Plan& plan, const fs::path& script) {
    const fs::path output = script.string() + "c";
    const std::string level = std::min(options.optimization, std::to_string(plan.highestLevel));
    if (!succeeds("compiling " + script.filename().string(), [&] {
            become({options.compiler, "--binary", "-O" + level,
                    "-g" + std::to_string(plan.debugLevel), script},
                   output);
        }))
        throw std::runtime_error("cannot compile " + script.string());
    return readFile(output);
}

int runAll(const Options& options) {
    using kalua::JitMode;
    kalua::JitOptions jit{.verify = true};
    jit.mode = choose<JitMode>(
        {{"auto", JitMode::Auto}, {"off", JitMode::Off}, {"eager", JitMode::Eager}}, options.mode);
    jit.stressRegisters = options.stressRegisters;
    const int optimizationLevel = choose<int>({{"0", 0}, {"1", 1}, {"2", 2}}, options.optimization);
    const std::vector<Excuse> excuses = readExcuses(KALUA_EXCUSES);

    std::string scratch = fs::temp_directory_path() / "kalua-conformance-XXXXXX";
    if (mkdtemp(scratch.data()) == nullptr)
        throw std::runtime_error("cannot create " + scratch);
    int runs = 0;
    int passes = 0;
    const auto attempt = [&](const std::string& title, const std::function<void()>& work) {
        ++runs;
        passes += succeeds(title, work) ? 1 : 0;
    };
    for (const Plan& plan : plans()) {
        const auto& chosen = options.scripts;
        if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), plan.script) == chosen.end())
            continue;
        const std::string name = std::string(plan.script) + ".luau";
        const std::string source =
            applyExcuses(excuses, plan.script, readFile(options.folder / name));
        const fs::path copy = fs::path(scratch) / name;
        std::ofstream(copy, std::ios::binary) << source;
        // Upstream's command has no option for coverage.
        const bool isUpstreams = !options.compiler.empty() && plan.coverageLevel == 0;
        const std::string bytecode = isUpstreams ? compileWithUpstream(options, plan, copy) : "";
        attempt(name + " in the host", [&] {
            Run{plan, jit, optimizationLevel}.execute(source, bytecode);
        });
        if (plan.standsAlone && !isUpstreams)
            attempt(name + " from the command line", [&] { becomeCommand(options, copy); });
    }
    fs::remove_all(scratch);
    std::cout << passes << " of " << runs << " runs passed; the suite has " << excuses.size()
              << " excuses\n";
    return runs > 0 && passes == runs ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace
} // namespace conformance

int main(int count, char** words) {
    try {
        return conformance::runAll(conformance::parseOptions(count, words));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return conformance::kWrongCall;
    }
}
