// Differential testing: random programs must do the same in every tier. See docs/testing.md.
#include "Trial.h"
#include "support/Host.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <getopt.h>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

constexpr const char* kUsage = R"(usage: differential [options] [FILE...]
Tries the files, or else random programs, in every tier, and shrinks those that fail.
  --seed N     the first program's seed (1)
  --count N    how many programs (100)
  --luau PATH  also hold the interpreter to upstream's luau
  --tier FLAGS just one tier, named as in a report, such as --tier=--stress=hot
  --thorough   try further mixtures of the stresses
  --shrink N   the most seconds to spend shrinking one failure (60)
  --print      print the programs instead
)";

struct Options {
    int seed = 1;
    int count = 100;
    int shrinkSeconds = 60;
    bool prints = false;
    TrialOptions trial;
};

std::string readFile(const std::string& path) {
    const std::ifstream file(path);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    return (std::ostringstream() << file.rdbuf()).str();
}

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

bool parse(int argc, char** argv, Options& options) {
    const option known[] = {
        {"seed", required_argument, nullptr, 's'},   {"count", required_argument, nullptr, 'c'},
        {"luau", required_argument, nullptr, 'l'},   {"tier", required_argument, nullptr, 't'},
        {"shrink", required_argument, nullptr, 'k'}, {"print", no_argument, nullptr, 'p'},
        {"thorough", no_argument, nullptr, 'h'},     {}};
    for (;;) {
        switch (getopt_long(argc, argv, "", known, nullptr)) {
        case 's': options.seed = std::stoi(optarg); break;
        case 'c': options.count = std::stoi(optarg); break;
        case 'l': options.trial.upstream = optarg; break;
        case 't': options.trial.tier = optarg; break;
        case 'k': options.shrinkSeconds = std::stoi(optarg); break;
        case 'p': options.prints = true; break;
        case 'h': options.trial.breadth = Tier::Breadth::Thorough; break;
        case -1: return true;
        default: return false;
        }
    }
}

} // namespace

int main(int argc, char** argv) try {
    Options options;
    if (!parse(argc, argv, options)) {
        std::fputs(kUsage, stderr);
        return 2;
    }
    Campaign campaign(options);
    const std::vector<std::string> paths(argv + optind, argv + argc);
    std::vector<std::string> sources(paths.size());
    std::ranges::transform(paths, sources.begin(), readFile);
    campaign.tryPrograms(paths, sources);
    if (paths.empty())
        campaign.tryGenerated();
    return campaign.conclude() ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "differential: %s\n", error.what());
    return 2;
}
