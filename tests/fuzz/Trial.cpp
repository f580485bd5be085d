#include "Trial.h"

#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "runtime/State.h"
#include "support/Host.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using kalua::JitMode;

constexpr int kMaxPolls = 150'000;
constexpr size_t kMaxMemory = size_t{64} << 20;
constexpr time_t kMaxSeconds = 30;
constexpr time_t kMaxSlowdown = 400;
constexpr const char* kChunkName = "=program";

struct Tier {
    const char* flags;
    kalua::JitOptions options;
    bool hasInterrupt = false;
};

const Tier kInterpreter{"--jit=off", {.mode = JitMode::Off}, true};
const Tier kTiers[] = {
    {"--jit=eager", {.mode = JitMode::Eager}},
    {"--jit=auto", {}},
    {"--stress=hot,deopt", {.stressExits = true, .stressTierUp = true}},
    {"--stress=hot,gc,regs,interrupt --cpu=baseline",
     {.cpu = kalua::Cpu::Baseline,
      .stressRegisters = true,
      .stressCollector = true,
      .stressTierUp = true},
     true},
};
/// Other mixtures of the same stresses, for `--thorough`.
const Tier kFurtherTiers[] = {
    {"--stress=hot", {.stressTierUp = true}},
    {"--stress=hot,gc", {.stressCollector = true, .stressTierUp = true}},
    {"--jit=eager --stress=regs,gc,interrupt",
     {.mode = JitMode::Eager, .stressRegisters = true, .stressCollector = true},
     true},
};

std::vector<const Tier*> tiersFor(const TrialOptions& options) {
    std::vector<const Tier*> tiers;
    for (const std::span<const Tier> group : {std::span<const Tier>(kTiers), {kFurtherTiers}})
        for (const Tier& tier : group)
            if (options.tier.empty() ? options.isThorough || group.data() == kTiers
                                     : options.tier == tier.flags)
                tiers.push_back(&tier);
    return tiers;
}

/// In memory that the child shares with its parent, and always fit to be read if the child dies.
struct Progress {
    Verdict::Kind kind;
    size_t agreed;
    char tier[128];
    char symptom[128];
    char detail[2048];

    void begin(const char* flags) { std::snprintf(tier, sizeof tier, "%s", flags); }

    [[noreturn]] void end(Verdict::Kind verdict, const std::string& what = "",
                          const std::string& more = "") {
        kind = verdict;
        std::snprintf(symptom, sizeof symptom, "%s", what.c_str());
        std::snprintf(detail, sizeof detail, "%s", more.c_str());
        _exit(0);
    }
};

class Run {
public:
    Run(const Tier& tier, Progress& progress) : tier(tier), progress(progress) {}

    std::string outputOf(const std::string& source) {
        progress.begin(tier.flags);
        lua_State* L = lua_newstate(Memory::allocate, &memory);
        lua_State* thread = prepare(L);
        if (!loadSource(thread, kChunkName, source))
            progress.end(Verdict::Kind::Failed, "it does not compile", lua_tostring(thread, -1));
        luau_codegen_compile(thread, -1);
        if (lua_resume(thread, nullptr, 0) != LUA_OK) {
            output += lua_isstring(thread, -1) != 0 ? lua_tostring(thread, -1) : "";
            output.append("\nstacktrace:\n").append(lua_debugtrace(thread));
        }

        if (const char* fault = kalua::vm::verifyHeap(*L->global))
            progress.end(Verdict::Kind::Failed, fault);
        for (const kalua::FunctionStats& function : kalua::report(L).stats.functions)
            if (!function.skipped.empty())
                progress.end(Verdict::Kind::Failed, "a function was skipped", function.skipped);
        lua_close(L);
        if (memory.used != 0)
            progress.end(Verdict::Kind::Failed, "memory leaked");
        return std::move(output);
    }

private:
    static Run& of(lua_State* L) { return *static_cast<Run*>(lua_callbacks(L)->userdata); }

    static int print(lua_State* L) {
        for (int index = 1, top = lua_gettop(L); index <= top; ++index) {
            size_t size = 0;
            const char* text = luaL_tolstring(L, index, &size);
            of(L).output.append(index > 1 ? "\t" : "").append(text, size);
            lua_pop(L, 1);
        }
        of(L).output += '\n';
        return 0;
    }

    static int collect(lua_State* L) {
        lua_gc(L, LUA_GCCOLLECT, 0);
        return 0;
    }

    static int loadstring(lua_State* L) {
        loadSource(L, "=string", luaL_checkstring(L, 1));
        return 1;
    }

    static void interrupt(lua_State* L, int gc) {
        Run& run = of(L);
        if (gc < 0 && &run.tier == &kInterpreter && ++run.polls > kMaxPolls)
            run.progress.end(Verdict::Kind::Unusable, "it runs too long");
    }

    /// Gives a thread like the one on which `kalua` runs a script.
    lua_State* prepare(lua_State* L) {
        lua_callbacks(L)->userdata = this;
        lua_callbacks(L)->interrupt = tier.hasInterrupt ? interrupt : nullptr;
        kalua::JitOptions options = tier.options;
        options.functionStatsFlags = kalua::FunctionStats_Enable;
        luaL_openlibs(L);
        kalua::configure(L, options);
        lua_pushcfunction(L, print, "print");
        lua_setglobal(L, "print");
        lua_pushcfunction(L, collect, "collectgarbage");
        lua_setglobal(L, "collectgarbage");
        lua_pushcfunction(L, loadstring, "loadstring");
        lua_setglobal(L, "loadstring");
        luaL_sandbox(L);
        lua_State* thread = lua_newthread(L);
        luaL_sandboxthread(thread);
        return thread;
    }

    const Tier& tier;
    Progress& progress;
    Memory memory{.limit = kMaxMemory};
    std::string output;
    int polls = 0;
};

/// The program is run by a driver, since `luau` would name it after its path.
std::string upstreamOutputOf(const std::string& luau, const std::string& source) {
    std::string path = std::filesystem::temp_directory_path() / "differential-XXXXXX.luau";
    const int driver = mkstemps(path.data(), static_cast<int>(std::strlen(".luau")));
    dprintf(driver, R"(
        local thread = coroutine.create(loadstring([====[%s]====], "%s"))
        local succeeded, message = coroutine.resume(thread)
        if not succeeded then
            local isText = type(message) == "string" or type(message) == "number"
            print(`{if isText then message else ""}\nstacktrace:`)
        end)",
            source.c_str(), kChunkName);
    close(driver);
    std::FILE* output = std::tmpfile();
    if (fork() == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        alarm(kMaxSeconds);
        execlp(luau.c_str(), luau.c_str(), path.c_str(), nullptr);
        std::perror(luau.c_str());
        _exit(1);
    }
    wait(nullptr);
    std::remove(path.c_str());
    std::fseek(output, 0, SEEK_END);
    std::string text(std::ftell(output), '\0');
    std::rewind(output);
    text.resize(std::fread(text.data(), 1, text.size(), output));
    std::fclose(output);
    return text;
}

void compare(const std::string& expected, const std::string& actual, Progress& progress) {
    if (expected == actual)
        return;
    const auto differing = std::ranges::mismatch(expected, actual).in1;
    const size_t start = std::string_view(expected.begin(), differing).rfind('\n') + 1;
    const auto lineOf = [&](const std::string& text) {
        return text.substr(start, text.find('\n', start) - start);
    };
    progress.end(Verdict::Kind::Failed, "the output differs",
                 "line " + std::to_string(std::count(expected.begin(), differing, '\n') + 1) +
                     " is '" + lineOf(actual) + "', and in the interpreter '" + lineOf(expected) +
                     "'");
}

void allowCpuSeconds(time_t seconds) {
    const itimerval limit{.it_interval = {}, .it_value = {seconds, 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

void runTiers(const std::string& source, const TrialOptions& options, Progress& progress) {
    allowCpuSeconds(kMaxSeconds);
    const std::clock_t start = std::clock();
    const std::string expected = Run(kInterpreter, progress).outputOf(source);
    if (expected.find(": 0x0000") != std::string::npos)
        progress.end(Verdict::Kind::Unusable, "it prints an address");
    // In proportion to the interpreter's time, so that an emulator gets more.
    const time_t seconds = 1 + kMaxSlowdown * (std::clock() - start) / CLOCKS_PER_SEC;
    for (const Tier* tier : tiersFor(options)) {
        allowCpuSeconds(seconds);
        compare(expected, Run(*tier, progress).outputOf(source), progress);
    }
    if (!options.upstream.empty() && (options.tier.empty() || options.tier == "upstream")) {
        progress.begin("upstream");
        constexpr std::string_view kTrace = "\nstacktrace:\n";
        const size_t trace = expected.find(kTrace);
        compare(trace == std::string::npos ? expected : expected.substr(0, trace + kTrace.size()),
                upstreamOutputOf(options.upstream, source), progress);
    }
    ++progress.agreed;
}

} // namespace

Verdict judge(std::span<const std::string> sources, const TrialOptions& options) {
    if (options.tier != kInterpreter.flags && tiersFor(options).empty() &&
        (options.tier != "upstream" || options.upstream.empty()))
        throw std::invalid_argument("there is no tier '" + options.tier + "'");
    static auto& progress = *static_cast<Progress*>(
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    progress = {Verdict::Kind::Failed, 0, "", "it ended without a verdict", ""};
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        for (const std::string& source : sources)
            runTiers(source, options, progress);
        progress.end(Verdict::Kind::Agreed);
    }
    int status = 0;
    waitpid(child, &status, 0);
    Verdict verdict{progress.kind, progress.agreed, progress.tier, progress.symptom,
                    progress.detail};
    if (WIFSIGNALED(status))
        verdict.symptom = WTERMSIG(status) == SIGPROF ? "it hangs" : strsignal(WTERMSIG(status));
    return verdict;
}
