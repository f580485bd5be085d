// Differential testing: random programs must do the same in every tier. See docs/testing.md.
#include "Trial.h"
#include "support/Files.h"
#include "support/Host.h"
#include "support/system/Processes.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using kalua::test::readFile;

constexpr int kWrongCall = 2;

struct Options {
    int seed = 1;
    int count = 100;
    int shrinkSeconds = 60;
    bool prints = false;
    TrialOptions trial;
    std::vector<std::string> paths;
};

/// The generator and the shrinker, which are Luau modules.
class Generator {
public:
    Generator() {
        luaL_openlibs(L);
        lua_pushcfunction(L, require, "require");
        lua_setglobal(L, "require");
    }
    Generator(const Generator&) = delete;
    Generator& operator=(const Generator&) = delete;
    ~Generator() { lua_close(L); }

    std::string program(int seed, bool isPortable) {
        pushModule("program");
        lua_pushinteger(L, seed);
        lua_pushboolean(L, static_cast<int>(isPortable));
        return call();
    }

    std::string shrink(const std::string& source, const Verdict& verdict, const Options& options) {
        Search search{verdict.symptom,
                      {options.trial.upstream, verdict.tier},
                      Clock::now() + std::chrono::seconds(options.shrinkSeconds)};
        pushModule("shrink");
        lua_pushstring(L, source.c_str());
        lua_pushlightuserdata(L, &search);
        lua_pushcclosure(L, stillFails, "stillFails", 1);
        return call();
    }

private:
    using Clock = std::chrono::steady_clock;

    struct Search {
        std::string symptom;
        TrialOptions trial;
        Clock::time_point deadline;
    };

    static int stillFails(lua_State* L) {
        const auto& search = *static_cast<Search*>(lua_tolightuserdata(L, lua_upvalueindex(1)));
        const bool fails = Clock::now() < search.deadline &&
                           judge(lua_tostring(L, 1), search.trial).symptom == search.symptom;
        lua_pushboolean(L, static_cast<int>(fails));
        return 1;
    }

    static int require(lua_State* L) {
        const std::string path =
            std::string(KALUA_GENERATOR "/") + luaL_checkstring(L, 1) + ".luau";
        if (lua_getfield(L, LUA_REGISTRYINDEX, path.c_str()) != LUA_TNIL)
            return 1;
        if (!loadSource(L, ("@" + path).c_str(), readFile(path)))
            lua_error(L);
        lua_call(L, 0, 1);
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, path.c_str());
        return 1;
    }

    void pushModule(const char* name) {
        lua_settop(L, 0);
        lua_getglobal(L, "require");
        lua_pushstring(L, name);
        lua_call(L, 1, 1);
    }

    std::string call() {
        lua_call(L, 2, 1);
        return lua_tostring(L, -1);
    }

    lua_State* L = luaL_newstate();
};

class Campaign {
public:
    explicit Campaign(const Options& options) : options_(options) {}

    void tryGenerated() {
        // A new process is slow to warm up, above all under an emulator.
        constexpr int kBatch = 100;
        const int end = options_.seed + options_.count;
        for (int first = options_.seed; first < end; first += kBatch) {
            std::vector<std::string> names;
            std::vector<std::string> sources;
            for (int seed = first; seed < std::min(first + kBatch, end); ++seed) {
                names.push_back("seed " + std::to_string(seed));
                sources.push_back(generator_.program(seed, !options_.trial.upstream.empty()));
            }
            tryPrograms(names, sources);
        }
    }

    void tryPrograms(std::span<const std::string> names, std::span<const std::string> sources) {
        for (size_t next = 0; next < sources.size(); ++next) {
            if (options_.prints) {
                std::fputs(sources[next].c_str(), stdout);
                continue;
            }
            const Verdict verdict = judge(sources.subspan(next), options_.trial);
            agreed_ += verdict.agreed;
            next += verdict.agreed;
            if (verdict.kind != Verdict::Kind::Agreed)
                report(names[next], sources[next], verdict);
        }
    }

    /// A run that could use few of its programs has shown little, and does not pass.
    [[nodiscard]] bool conclude() const {
        if (!options_.prints)
            std::printf("%zu agreed, %zu failed, %zu unusable\n", agreed_, failed_, unusable_);
        return failed_ == 0 && unusable_ * 4 <= agreed_;
    }

private:
    void report(const std::string& name, std::string source, Verdict verdict) {
        const bool hasFailed = verdict.kind == Verdict::Kind::Failed;
        ++(hasFailed ? failed_ : unusable_);
        const bool shrinks = hasFailed && options_.shrinkSeconds > 0;
        if (shrinks) {
            source = generator_.shrink(source, verdict, options_);
            verdict.detail = judge(source, {options_.trial.upstream, verdict.tier}).detail;
        }
        std::printf("-- %s, %s: %s. %s\n%s", name.c_str(), verdict.tier.c_str(),
                    verdict.symptom.c_str(), verdict.detail.c_str(), shrinks ? source.c_str() : "");
    }

    const Options& options_;
    Generator generator_;
    size_t agreed_ = 0;
    size_t failed_ = 0;
    size_t unusable_ = 0;
};

void describe(CLI::App& app, Options& options) {
    app.option_defaults()->always_capture_default();
    app.add_option("FILE", options.paths, "The programs to try");
    app.add_option("--seed", options.seed, "The first program's seed");
    app.add_option("--count", options.count, "How many programs");
    app.add_option("--luau", options.trial.upstream,
                   "Also hold the interpreter to upstream's luau");
    app.add_option("--tier", options.trial.tier, "Just one tier, as in --tier=--stress=hot");
    app.add_flag_callback(
        "--thorough", [&] { options.trial.breadth = Tier::Breadth::Thorough; },
        "Try further mixtures of the stresses");
    app.add_option("--shrink", options.shrinkSeconds, "The most seconds to shrink one failure for");
    app.add_flag("--print", options.prints, "Print the programs instead");
}

} // namespace

int main(int argc, char** argv) try {
    kalua::test::serveErrand();
    Options options;
    CLI::App app(
        "Tries files, or else random programs, in every tier, and shrinks those that fail.");
    app.allow_windows_style_options(false); // a path may start with a slash
    describe(app, options);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kWrongCall;
    }
    Campaign campaign(options);
    const std::vector<std::string>& paths = options.paths;
    std::vector<std::string> sources(paths.size());
    std::ranges::transform(paths, sources.begin(), readFile);
    campaign.tryPrograms(paths, sources);
    if (paths.empty())
        campaign.tryGenerated();
    return campaign.conclude() ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "differential: %s\n", error.what());
    return kWrongCall;
}
