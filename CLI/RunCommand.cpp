#include "Commands.h"
#include "Files.h"
#include "report/Reports.h"
#include "require/Resolver.h"
#include "run/Repl.h"
#include "run/Sampling.h"
#include "run/Session.h"

#include <fmt/core.h>

#include <unistd.h>

namespace kalua::cli {

namespace {

/// A script may be named as `require` would name it: with no extension, or by its folder.
std::filesystem::path findScript(const std::filesystem::path& name) {
    std::error_code unreadable;
    if (name == kStandardInput || std::filesystem::is_regular_file(name, unreadable))
        return name;
    return fileOfModule(name).value_or(name);
}

bool runFile(Session& session, lua_State* thread, const std::string& name, const Options& options) {
    std::filesystem::path file = findScript(name);
    std::string source;
    try {
        source = readSource(file);
    } catch (const std::system_error& error) {
        printFailure(error);
        return false;
    }
    if (!session.load(thread, source, chunkName(file))) {
        printError(toText(thread, -1));
        return false;
    }

    int argumentCount = int(options.programArguments.size());
    if (!lua_checkstack(thread, argumentCount))
        throw std::runtime_error("too many arguments for the program");
    for (const std::string& argument : options.programArguments)
        lua_pushstring(thread, argument.c_str());
    return session.run(thread, argumentCount);
}

} // namespace

ExitStatus runCommand(const Options& options) {
    std::vector<std::string> files = options.files;
    bool interactive = options.interactive || (files.empty() && isatty(STDIN_FILENO));
    if (files.empty() && !interactive)
        files.emplace_back(kStandardInput);

    Session session(options);
    std::optional<Sampling> sampling;
    if (options.command == Command::Explain)
        sampling.emplace(session.mainThread());
    bool succeeded = true;
    lua_State* environment = nullptr;
    for (const std::string& file : files) {
        environment = session.newEnvironment();
        succeeded &= runFile(session, environment, file, options);
    }
    if (interactive)
        runRepl(session, environment ? environment : session.newEnvironment());

    if (sampling) {
        const Sampling::Result result = sampling->finish();
        // A program that failed to load has nothing to explain.
        if (succeeded || result.profile.interpreter + result.profile.native > 0)
            fmt::print("{}", explanation(result.profile, result.seconds,
                                         report(session.mainThread()), session.sourceText()));
    }
    if (options.wantsReports())
        writeReports(report(session.mainThread()), options, session.sourceText(), stderr);
    if (options.timesPauses)
        fmt::print(stderr, "{}", session.pauses().table());
    if (options.jit.verify)
        succeeded &= isFreeOfFaults(report(session.mainThread()));
    return succeeded ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace kalua::cli
