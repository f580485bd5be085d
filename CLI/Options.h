// The command line, parsed.
#pragma once

#include "kalua/CodeGen.h"
#include "luacode.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kalua::cli {

enum class ExitStatus { Success = 0, Failure = 1, WrongCall = 2 };

enum class Command { Run, Explain, Compile, Diff, Ir };

enum class ReportFormat { None, Text, Json, Csv, Html };

/// How finely `--record-stats` divides its figures.
enum class RecordLevel { None, Total, File, Function };

/// What a run is to run: the name of a file, or the code of a `-e`.
struct Program {
    std::string text;
    bool isCode = false;
};

struct Options {
    Command command = Command::Run;
    std::vector<std::string> files;
    std::vector<Program> programs; ///< of a run, in the order given
    std::vector<std::string> programArguments;
    bool interactive = false;

    struct {
        int optimizationLevel = 1;
        int debugLevel = 1;
        std::string vectorLib;
        std::string vectorCtor;
        std::string vectorType;
    } compiler;
    bool writesBytecode = false;
    bool stopsAtBytecode = false;
    JitOptions jit;

    struct {
        bool run = false;
        bool interpret = false;
        bool skipPasses = false;
        bool isFast = false;
        std::optional<std::string> entry; ///< the function to call
    } ir;

    /// The listings to print. The JIT may be asked for more, for the HTML report.
    struct {
        bool bytecode = false;
        bool ir = false;
        bool passes = false;
        bool assembly = false;
    } emit;

    ReportFormat reportFormat = ReportFormat::None;
    std::string statsFile;
    std::string dumpFolder;
    char csvSeparator = ',';
    RecordLevel recordLevel = RecordLevel::None;
    unsigned profileHertz = 0; ///< zero without `--profile`
    bool timesPauses = false;
    bool writesCoverage = false;
    bool keepsInterruptSet = false;
    unsigned jobs = 0; ///< zero for one on each core
    std::vector<std::string> limits;

    int64_t maxMemory = 0; ///< in bytes; zero for no limit
    double timeout = 0;    ///< in seconds; zero for no limit

    /// They point into this object.
    lua_CompileOptions compilerOptions() const;

    bool runsPrograms() const { return command == Command::Run || command == Command::Explain; }
    bool wantsListing() const { return emit.bytecode || emit.ir || emit.passes || emit.assembly; }
    bool wantsReports() const {
        return reportFormat != ReportFormat::None || wantsListing() || !dumpFolder.empty();
    }
};

/// Gives a status if there is nothing left to do, having printed the help or what is wrong.
std::variant<Options, ExitStatus> parseCommandLine(std::vector<std::string> arguments);

} // namespace kalua::cli
