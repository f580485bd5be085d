// The command line, parsed.
#pragma once

#include "kalua/CodeGen.h"
#include "luacode.h"

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace kalua::cli {

enum class ExitStatus { Success = 0, Failure = 1, WrongCall = 2 };

enum class Command { Run, Compile, Ir };

enum class ReportFormat { None, Text, Json };

struct Options {
    Command command = Command::Run;
    std::vector<std::string> files;
    std::vector<std::string> programArguments;
    bool interactive = false;

    lua_CompileOptions compiler{};
    JitOptions jit;

    struct {
        bool run = false;
        bool interpret = false;
        bool skipPasses = false;
        bool listPasses = false;
    } ir;

    ReportFormat reportFormat = ReportFormat::None;
    std::string statsFile;
    std::string dumpFolder;

    int64_t maxMemory = 0; ///< in bytes; zero for no limit
    double timeout = 0;    ///< in seconds; zero for no limit

    bool wantsListing() const {
        return jit.listBytecode || jit.listIr || jit.listAssembly || ir.listPasses;
    }
    bool wantsReports() const {
        return reportFormat != ReportFormat::None || wantsListing() || !dumpFolder.empty();
    }
};

/// Gives a status if there is nothing left to do, having printed the help or what is wrong.
std::variant<Options, ExitStatus> parseCommandLine(std::vector<std::string> arguments);

} // namespace kalua::cli
