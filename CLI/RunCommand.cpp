#include "Commands.h"
#include "Files.h"
#include "report/Reports.h"
#include "require/FileTree.h"
#include "run/Repl.h"
#include "run/Sampling.h"
#include "run/Session.h"
#include "system/Process.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace {

constexpr unsigned kExplainingHertz = 4000;

void writeProfile(const Sampling::Result& result) {
    constexpr const char* kFile = "profile.out";
    writeWhole(kFile, foldedStacks(result.profile, result.threadSeconds));
    printError(fmt::format("Wrote {}: {} in {:.3f} s of processor time", kFile,
                           countOf(result.profile.samples, "sample"), result.threadSeconds));
}

/// A script may be named as `require` would name it: with no extension, or by its folder.
Path findScript(const Path& name) {
    std::error_code unreadable;
    if (name == kStandardInput || std::filesystem::is_regular_file(name, unreadable))
        return name;
    return fileOfModule(name).value_or(name);
}

std::optional<FileFailure> runChunk(Session& session, lua_State* thread, const Chunk& chunk,
                                    const Options& options) {
    const std::string path = chunk.name.substr(1);
    if (!session.load(thread, chunk)) {
        printError(toText(thread, -1));
        return FileFailure{path, std::string(toText(thread, -1))};
    }

    int argumentCount = int(options.programArguments.size());
    if (!lua_checkstack(thread, argumentCount))
        throw std::runtime_error("too many arguments for the program");
    for (const std::string& argument : options.programArguments)
        lua_pushstring(thread, argument.c_str());
    if (const std::optional<std::string> error = session.run(thread, argumentCount))
        return FileFailure{.path = path, .message = *error, .hasRun = true};
    return std::nullopt;
}

std::optional<FileFailure> runFile(Session& session, lua_State* thread, const std::string& name,
                                   const Options& options) {
    Chunk chunk;
    try {
        chunk = readChunk(findScript(name));
    } catch (const std::runtime_error& error) {
        printFailure(error);
        return FileFailure{displayName(name), error.what()};
    }
    return runChunk(session, thread, chunk, options);
}

/// Each piece of code has a name of its own, by which listings find its text.
std::string nameOfCode(int number) {
    return number == 1 ? fmt::format("{})", kCommandLineChunk)
                       : fmt::format("{} {})", kCommandLineChunk, number);
}

/// Runs the programs, and then the REPL if it is wanted. Gives those of them that failed.
std::vector<FileFailure> runAll(Session& session, const Options& options) {
    std::vector<Program> programs = options.programs;
    bool interactive = options.interactive || (programs.empty() && system::isTerminal(stdin));
    if (programs.empty() && !interactive)
        programs.push_back({std::string(kStandardInput)});

    // All code shares one set of globals, which the files after it can read.
    lua_State* base = session.mainThread();
    lua_State* thread = nullptr;
    int pieces = 0;
    std::vector<FileFailure> failures;
    for (const Program& program : programs) {
        if (!program.isCode) {
            thread = session.newEnvironment(base);
            if (const auto failure = runFile(session, thread, program.text, options))
                failures.push_back(*failure);
            continue;
        }
        if (++pieces == 1)
            base = session.newEnvironment(base);
        thread = session.newThread(base);
        const Chunk chunk{nameOfCode(pieces), program.text};
        if (const auto failure = runChunk(session, thread, chunk, options)) {
            failures.push_back(*failure);
            return failures; // what follows may rest on it
        }
    }
    if (interactive)
        runRepl(session, thread ? thread : session.newEnvironment(base));
    return failures;
}

} // namespace

ExitStatus runCommand(const Options& options) {
    Session session(options);
    std::optional<Sampling> sampling;
    const bool explains = options.command == Command::Explain;
    if (explains || options.profileHertz != 0)
        sampling.emplace(session.mainThread(),
                         options.profileHertz != 0 ? options.profileHertz : kExplainingHertz,
                         explains || options.reportFormat == ReportFormat::Html
                             ? Profiler::Detail::Everything
                             : Profiler::Detail::Stacks);
    const std::vector<FileFailure> failures = runAll(session, options);
    bool succeeded = failures.empty();

    std::optional<Sampling::Result> sampled;
    if (sampling) {
        const Sampling::Result& result = sampled.emplace(sampling->finish());
        if (options.profileHertz != 0)
            writeProfile(result);
        // A program that failed to load has nothing to explain.
        if (explains && (succeeded || result.profile.interpreter + result.profile.native > 0))
            fmt::print("{}", explanation(result.profile, result.seconds,
                                         report(session.mainThread()), session.sourceText()));
    }
    succeeded &= session.coverage().writeFiles(session.mainThread());
    if (options.wantsReports())
        writeReports(report(session.mainThread()), options, session.sourceText(), stderr,
                     {.profile = sampled ? &sampled->profile : nullptr, .failures = failures});
    if (options.timesPauses)
        fmt::print(stderr, "{}", session.pauses().table());
    if (options.jit.verify)
        succeeded &= isFreeOfFaults(report(session.mainThread()));
    return succeeded ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace kalua::cli
