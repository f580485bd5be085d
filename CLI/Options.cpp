// The only file that includes CLI11, which is slow to compile.
#include "Options.h"

#include "Files.h"
#include "report/Text.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <optional>

namespace kalua::cli {

namespace {

constexpr double kMaxTimeout = 1e9; // more would overflow the clock's nanoseconds

constexpr const char* kRunFooter = R"(Everything after -a goes to the programs, as `...`.
With no file, reads the program from standard input, or starts a REPL at a terminal.

Other commands, each with its own --help:
  kalua compile FILE|DIR...   Compile every function, and run nothing
  kalua explain FILE          Run, then say what cost the most, where and why
  kalua diff OLD NEW          Compare two JSON reports
  kalua ir FILE.kir           Optimize, compile or run textual IR)";

constexpr const char* kDiffFooter =
    R"(A LIMIT is FIELD=+N or FIELD=+N%, the most that a total may grow; with - it is the most that it
may fall. FIELD is a figure of the report, such as asmSize or spillsToSlot, or a counter. With
each.FIELD, the limit holds for every function. Given any limit, a function that stopped compiling
fails too.)";

constexpr unsigned kMaxJobs = 1024;

template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

Choices<ReportFormat> reportFormats() {
    return {{"text", ReportFormat::Text},
            {"json", ReportFormat::Json},
            {"csv", ReportFormat::Csv},
            {"html", ReportFormat::Html}};
}

Choices<RunCount::Kind> countKinds() {
    using enum RunCount::Kind;
    Choices<RunCount::Kind> kinds;
    for (RunCount::Kind kind : {Method, Call, Alloc, Closure, TotalSize})
        kinds.emplace_back(toString(kind), kind);
    return kinds;
}

/// Declares the options of one command, and stores their values as it meets them.
class Parser {
public:
    explicit Parser(Options& options) : options(options) {
        app.get_formatter()->column_width(38);
        switch (options.command) {
        case Command::Run: declareRun(); break;
        case Command::Compile: declareCompile(); break;
        case Command::Explain: declareExplain(); break;
        case Command::Diff: declareDiff(); break;
        case Command::Ir: declareIr(); break;
        }
    }

    /// Gives a status if the command is not to go on.
    std::optional<ExitStatus> parse(const std::vector<std::string>& arguments) {
        try {
            std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
            app.parse(reversed);
            reconcile();
            return std::nullopt;
        } catch (const CLI::Success& helpOrVersion) {
            app.exit(helpOrVersion);
            return ExitStatus::Success;
        } catch (const CLI::ParseError& error) {
            printFailure(error);
            printError("Try `" + app.get_name() + " --help`.");
            return ExitStatus::WrongCall;
        }
    }

private:
    void declareRun() {
        app.name("kalua")->description("Runs Luau programs through an optimizing JIT.");
        app.footer(kRunFooter);
        app.set_version_flag("--version", "kalua " KALUA_VERSION, "Print the version and exit");
        app.add_option("FILE", options.files, "Programs to run in turn; - is standard input")
            ->type_name("");
        app.add_flag("-i,--interactive", options.interactive, "Start a REPL after the last file");
        declareRunning();
    }

    void declareExplain() {
        app.name("kalua explain")
            ->description("Runs a program, then says what cost the most, where and why.");
        app.footer("Everything after -a goes to the program, as `...`.");
        app.add_option("FILE", options.files, "The program; - is standard input")
            ->required()
            ->expected(1)
            ->type_name("");
        declareRunning();
    }

    void declareDiff() {
        app.name("kalua diff")->description("Compares two reports of --codegen-stats=json.");
        app.footer(kDiffFooter);
        app.add_option("REPORT", options.files, "The old one, then the new")
            ->required()
            ->expected(2)
            ->type_name("");
        app.add_option("--fail-on", options.limits, "Fail past a limit, as in asmSize=+5%")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("LIMIT");
    }

    void declareRunning() {
        addChoice("--jit", options.jit.mode,
                  {{"auto", JitMode::Auto}, {"off", JitMode::Off}, {"eager", JitMode::Eager}},
                  "When to compile; auto by default");
        app.add_flag_callback(
               "--codegen", [this] { options.jit.mode = JitMode::Auto; }, "The same as --jit=auto")
            ->excludes("--jit");
        app.add_option("--max-memory", options.maxMemory, "Limit the heap, as in 64M or 2G")
            ->transform(CLI::AsSizeValue(false).description(""))
            ->type_name("SIZE");
        app.add_option("--timeout", options.timeout, "Limit the time of each file or REPL entry")
            ->type_name("SECONDS");
        app.add_flag("--instrument{all}", countNames,
                     "Count what the program does at each place; =KIND,... picks from " +
                         CLI::detail::join(namesOf(countKinds()), ", "));
        app.add_flag("--perf", options.namesCodeForPerf, "Name native code for Linux perf");
        declareBytecode();
        declareCodeGeneration();
    }

    void declareCompile() {
        app.name("kalua compile")->description("Compiles every function, and runs nothing.");
        app.add_option("FILE", options.files, "Sources, or folders to search for them")
            ->required()
            ->type_name("");
        app.add_option("--jobs", options.jobs, "Threads; one for each core by default")
            ->check(CLI::Range(1U, kMaxJobs).description(""))
            ->type_name("N");
        addChoice("--record-stats", options.recordLevel,
                  {{"total", RecordLevel::Total},
                   {"file", RecordLevel::File},
                   {"function", RecordLevel::Function}},
                  "Write --stats-file (stats.json) as upstream's luau-compile does");
        declareBytecode();
        declareCodeGeneration();
    }

    void declareIr() {
        app.name("kalua ir")->description("Optimizes, compiles or runs textual IR.");
        app.add_option("FILE", options.files, "A .kir file")
            ->required()
            ->expected(1)
            ->type_name("");
        app.footer("With no option, prints the function as the passes leave it.\n"
                   "Numbers after -a are its arguments.");
        app.add_flag("--run", options.ir.run, "Call it as native code, and print the result");
        app.add_flag("--interpret", options.ir.interpret, "Or call it in the reference interpreter")
            ->excludes("--run");
        app.add_flag("--no-optimize", options.ir.skipPasses, "Run no optional pass");
        declareCodeGeneration();
    }

    void declareBytecode() {
        options.compiler.optimizationLevel = 1;
        options.compiler.debugLevel = 1;
        const Choices<int> levels = {{"0", 0}, {"1", 1}, {"2", 2}};
        addChoice("-O", options.compiler.optimizationLevel, levels,
                  "Bytecode optimization; 0 turns folding off");
        addChoice("-g", options.compiler.debugLevel, levels,
                  "Debug information: none, lines (the default), locals too");
        app.add_flag_callback(
            "--bytecode-summary",
            [this] { options.jit.functionStatsFlags |= FunctionStats_BytecodeSummary; },
            "Add each function's opcode counts to the report");
    }

    void declareCodeGeneration() {
        JitOptions& jit = options.jit;
        app.add_flag("--codegen-stats{text}", reportFormat,
                     "Report what was compiled, as text or with =json, =csv or =html")
            ->check(CLI::IsMember(namesOf(reportFormats())).description(""));
        app.add_flag("--pass-stats", jit.recordPasses, "Add a row for each pass to the report");
        app.add_option("--csv-separator", separator, "One character, or tab; a comma by default")
            ->type_name("C");
        addPath("--stats-file", options.statsFile, "FILE", "Write the report there");
        addPath("--dump-code", options.dumpFolder, "DIR",
                "Write each function's instructions there as N.bin");

        auto& emit = options.emit;
        Choices<bool*> listings = {
            {"ir", &emit.ir}, {"passes", &emit.passes}, {"asm", &emit.assembly}};
        if (options.command != Command::Ir)
            listings.insert(listings.begin(), {"bytecode", &emit.bytecode});
        addSwitches("--emit", listings, "List each function");

        addChoice("--target", jit.target, {{"x64", Target::X64}, {"a64", Target::A64}},
                  "The instruction set; this machine's by default");
        addChoice("--cpu", jit.cpu,
                  {{"baseline", Cpu::Baseline}, {"modern", Cpu::Modern}, {"native", Cpu::Native}},
                  "Which of its extensions to use");

        std::vector<std::string_view> passes = passNames();
        std::vector<std::string> names(passes.begin(), passes.end());
        asList(app.add_option("--disable-pass", jit.disabledPasses,
                              "Switch off any of: " + CLI::detail::join(names, ", ")),
               names)
            ->type_name("NAME,...");

        Choices<bool*> stresses = {{"regs", &jit.stressRegisters}};
        if (options.command != Command::Ir)
            stresses.insert(stresses.end(), {{"deopt", &jit.stressExits},
                                             {"gc", &jit.stressCollector},
                                             {"hot", &jit.stressTierUp},
                                             {"interrupt", &options.keepsInterruptSet}});
        addSwitches("--stress", stresses,
                    "For testing: use few registers; leave native code often; collect often; "
                    "compile at once; keep an interrupt callback set");
        app.add_flag("--verify", jit.verify,
                     "Check the IR, the register allocation and the JIT's invariants, and fail if "
                     "one is broken");
    }

    void readCountKinds() {
        const Choices<RunCount::Kind> kinds = countKinds();
        for (const std::string& list : countNames) {
            for (const std::string& name : CLI::detail::split(list, ',')) {
                const size_t before = options.jit.instrument.size();
                for (const auto& [known, kind] : kinds)
                    if (name == known || name == "all")
                        options.jit.instrument.push_back(kind);
                if (options.jit.instrument.size() == before)
                    throw CLI::ValidationError("--instrument",
                                               "'" + name + "' is none of " +
                                                   CLI::detail::join(namesOf(kinds), ", "));
            }
        }
    }

    void readSeparator() {
        if (app.count("--csv-separator") == 0)
            return;
        if (options.reportFormat != ReportFormat::Csv)
            throw CLI::ValidationError("--csv-separator", "it needs --codegen-stats=csv");
        if (separator == "tab" || separator == "\\t")
            separator = "\t";
        // These cannot be told from the numbers and quotes around them.
        const auto isAmbiguous = [](unsigned char c) {
            return std::isalnum(c) != 0 ||
                   std::string_view("\".-\r\n").find(char(c)) != std::string_view::npos;
        };
        if (separator.size() != 1 || isAmbiguous(separator[0]))
            throw CLI::ValidationError("--csv-separator",
                                       "it must be one character such as ; or |");
        options.csvSeparator = separator[0];
    }

    void reconcileReports() {
        JitOptions& jit = options.jit;
        readCountKinds();
        const bool addsToReport = jit.recordPasses || !jit.instrument.empty();
        if (options.recordLevel != RecordLevel::None) {
            if (!reportFormat.empty() || addsToReport)
                throw CLI::ValidationError("--record-stats",
                                           "it cannot go with --codegen-stats or --pass-stats");
            if (options.statsFile.empty())
                options.statsFile = "stats.json";
        } else if (!reportFormat.empty()) {
            options.reportFormat = valueOf(reportFormats(), reportFormat);
        } else if (addsToReport || !options.statsFile.empty() || jit.functionStatsFlags != 0) {
            options.reportFormat = ReportFormat::Text;
        }
        readSeparator();

        const ReportFormat format = options.reportFormat;
        if (format != ReportFormat::None && format != ReportFormat::Text &&
            options.wantsListing() && options.statsFile.empty())
            throw CLI::ValidationError("--emit",
                                       "the listing would spoil the report; add --stats-file");
        if (options.wantsReports() || options.command != Command::Run)
            jit.functionStatsFlags |= FunctionStats_Enable;
        const bool isPage = format == ReportFormat::Html;
        jit.listBytecode = isPage || options.emit.bytecode;
        jit.listIr = isPage || options.emit.ir;
        jit.listPasses = isPage || options.emit.passes;
        jit.listAssembly = isPage || options.emit.assembly;
        jit.recordPasses |= isPage;
        jit.recordPressure = isPage;
        jit.recordRemarks = options.command == Command::Explain ||
                            (format != ReportFormat::None && format != ReportFormat::Csv);
        jit.keepCode = !options.dumpFolder.empty();
    }

    /// Applies what one option implies for another, and rejects what cannot work.
    void reconcile() {
        if (options.command == Command::Diff)
            return;
        JitOptions& jit = options.jit;
        reconcileReports();
        if (options.command == Command::Ir && !options.programArguments.empty() &&
            !options.ir.run && !options.ir.interpret)
            throw CLI::ValidationError("-a", "it needs --run or --interpret");

        bool runsCode = options.runsPrograms() || options.ir.run;
        if (!runsCode && app.count("--cpu") == 0)
            jit.cpu = Cpu::Modern; // so that the report does not depend on the host
        if (runsCode && jit.target != kHostTarget)
            throw CLI::ValidationError("--target", std::string("this machine runs only ") +
                                                       targetName(kHostTarget) +
                                                       " code; `kalua compile` takes either");
        if (!options.runsPrograms())
            return;
        if (app.count("--timeout") != 0 && !(options.timeout > 0 && options.timeout <= kMaxTimeout))
            throw CLI::ValidationError("--timeout", "it must be above 0, and at most 1e9");
        if (app.count("--max-memory") != 0 && options.maxMemory <= 0)
            throw CLI::ValidationError("--max-memory", "it must be above 0");
    }

    template <typename Value>
    static std::vector<std::string> namesOf(const Choices<Value>& choices) {
        std::vector<std::string> names;
        for (const auto& choice : choices)
            names.push_back(choice.first);
        return names;
    }

    template <typename Value>
    static Value valueOf(const Choices<Value>& choices, const std::string& name) {
        return std::find_if(choices.begin(), choices.end(),
                            [&](const auto& choice) { return choice.first == name; })
            ->second;
    }

    /// One of several words; the last one given counts.
    template <typename Value>
    void addChoice(const char* name, Value& value, const Choices<Value>& choices,
                   const char* help) {
        auto store = [&value, choices](const std::string& word) { value = valueOf(choices, word); };
        app.add_option_function<std::string>(name, store, help)
            ->check(CLI::IsMember(namesOf(choices)).description(""))
            ->take_last()
            ->type_name(CLI::detail::join(namesOf(choices), "|"));
    }

    /// Words separated by commas, each of which turns something on.
    void addSwitches(const char* name, const Choices<bool*>& switches, const char* help) {
        auto store = [switches](const std::vector<std::string>& words) {
            for (const std::string& word : words)
                *valueOf(switches, word) = true;
        };
        asList(app.add_option_function<std::vector<std::string>>(name, store, help),
               namesOf(switches))
            ->type_name(CLI::detail::join(namesOf(switches), ","));
    }

    static CLI::Option* asList(CLI::Option* option, const std::vector<std::string>& words) {
        return option->delimiter(',')->allow_extra_args(false)->check(
            CLI::IsMember(words).description(""));
    }

    void addPath(const char* name, std::string& path, const char* kind, const char* help) {
        app.add_option(name, path, help)->type_name(kind);
    }

    Options& options;
    CLI::App app;
    std::string reportFormat;
    std::string separator;
    std::vector<std::string> countNames;
};

} // namespace

std::variant<Options, ExitStatus> parseCommandLine(std::vector<std::string> arguments) {
    Options options;
    const Choices<Command> commands = {{"compile", Command::Compile},
                                       {"explain", Command::Explain},
                                       {"diff", Command::Diff},
                                       {"ir", Command::Ir}};
    for (const auto& [name, command] : commands)
        if (!arguments.empty() && arguments.front() == name)
            options.command = command;
    if (options.command != Command::Run)
        arguments.erase(arguments.begin());

    if (options.runsPrograms() || options.command == Command::Ir) {
        auto marker = std::find_if(arguments.begin(), arguments.end(), [](const std::string& word) {
            return word == "-a" || word == "--program-args";
        });
        if (marker != arguments.end())
            options.programArguments.assign(marker + 1, arguments.end());
        arguments.erase(marker, arguments.end());
    }

    // CLI11 would take the next word as the value, which for an output would overwrite the source.
    for (const std::string& word : arguments) {
        if (word.starts_with("--") && word.find('=') == word.size() - 1) {
            printFailure(std::invalid_argument(word + " needs a value"));
            return ExitStatus::WrongCall;
        }
    }

    if (std::optional<ExitStatus> status = Parser(options).parse(arguments))
        return *status;
    return options;
}

} // namespace kalua::cli
