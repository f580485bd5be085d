// The only file that includes CLI11, which is slow to compile.
#include "Options.h"

#include "Files.h"
#include "report/Text.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <optional>
#include <span>

namespace kalua::cli {

namespace {

constexpr double kMaxTimeout = 1e9; // more would overflow the clock's nanoseconds

constexpr const char* kRunFooter = R"(Everything after -a goes to the programs, as `...`.
With no file and no -e, reads the program from standard input, or starts a REPL at a terminal.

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

constexpr const char* kUpstreamGroup = "Options of upstream Luau";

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
    explicit Parser(Options& options) : options_(options) {
        app_.get_formatter()->column_width(38);
        app_.allow_windows_style_options(false); // a path may start with a slash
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
            app_.parse(reversed);
            reconcile();
            return std::nullopt;
        } catch (const CLI::Success& helpOrVersion) {
            app_.exit(helpOrVersion);
            return ExitStatus::Success;
        } catch (const CLI::ParseError& error) {
            printFailure(error);
            printError("Try `" + app_.get_name() + " --help`.");
            return ExitStatus::WrongCall;
        }
    }

    /// Whether `word` is an option that takes the next word as its value.
    bool takesNextWord(const std::string& word) const {
        const CLI::Option* option = app_.get_option_no_throw(word);
        return option != nullptr && option->get_items_expected_min() > 0;
    }

private:
    void declareRun() {
        app_.name("kalua")->description("Runs Luau programs through an optimizing JIT.");
        app_.footer(kRunFooter);
        app_.set_version_flag("--version", "kalua " KALUA_VERSION, "Print the version and exit");
        app_.add_option("FILE", options_.files, "Programs to run in turn; - is standard input")
            ->type_name("");
        app_.add_flag("-i,--interactive", options_.interactive, "Start a REPL after the last file");
        declareRunning();
    }

    void declareExplain() {
        app_.name("kalua explain")
            ->description("Runs a program, then says what cost the most, where and why.");
        app_.footer("Everything after -a goes to the program, as `...`.");
        app_.add_option("FILE", options_.files, "The program; - is standard input")
            ->expected(1)
            ->type_name("");
        declareRunning();
    }

    void declareDiff() {
        app_.name("kalua diff")->description("Compares two reports of --codegen-stats=json.");
        app_.footer(kDiffFooter);
        app_.add_option("REPORT", options_.files, "The old one, then the new")
            ->required()
            ->expected(2)
            ->type_name("");
        app_.add_option("--fail-on", options_.limits, "Fail past a limit, as in asmSize=+5%")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("LIMIT");
    }

    void declareRunning() {
        app_.add_option("-e", code_, "Run this code; what follows it sees its globals")
            ->allow_extra_args(false)
            ->type_name("CODE");
        addChoice("--jit", options_.jit.mode,
                  {{"auto", JitMode::Auto}, {"off", JitMode::Off}, {"eager", JitMode::Eager}},
                  "When to compile; auto by default");
        options_.jit.compileThread = true;
        addChoice("--compile-thread", options_.jit.compileThread, {{"on", true}, {"off", false}},
                  "Generate code on a second thread; on by default");
        app_.add_option("--optimize-after", options_.jit.optimizeAfter,
                        "Optimize fully after N calls and iterations, whatever it costs")
            ->check(CLI::PositiveNumber.description(""))
            ->type_name("N");
        app_.add_flag("--pause-stats", options_.timesPauses, "Time the pauses for compiling");
        app_.add_option("--max-memory", options_.maxMemory, "Limit the heap, as in 64M or 2G")
            ->transform(CLI::AsSizeValue(false).description(""))
            ->type_name("SIZE");
        app_.add_option("--timeout", options_.timeout, "Limit the time of each file or REPL entry")
            ->type_name("SECONDS");
        app_.add_flag("--instrument{all}", countNames_,
                      "Count what the program does at each place; =KIND,... picks from " +
                          CLI::detail::join(namesOf(countKinds()), ", "));
        app_.add_flag("--coverage", options_.writesCoverage,
                      "Write how often each line ran to coverage.out, in LCOV");
        app_.add_flag("--counters", options_.jit.recordCounters,
                      "Write each line's runs, fallbacks and exits to callgrind.out");
        app_.add_flag("--profile{500}", options_.profileHertz,
                      "Write the stacks to profile.out; =HZ sets the rate, 500 by default")
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
            ->check(CLI::Range(1, 1'000'000).description(""));
        app_.add_flag("--perf", options_.jit.describeToPerf, "Describe native code to Linux perf");
        app_.add_flag("--gdb", options_.jit.describeToGdb, "Describe native code to GDB");
        declareBytecode();
        declareCodeGeneration();
        declareUpstreamRunning();
    }

    void declareUpstreamRunning() {
        // Auto is the default. Leaving it be lets --codegen go with --codegen-cold, in any order.
        addAlias(
            "--codegen", "--jit=auto", [] {})
            ->excludes("--jit");
        addAlias(
            "--codegen-cold", "--jit=eager", [this] { options_.jit.mode = JitMode::Eager; })
            ->excludes("--jit");
        addAlias("--codegen-perf", "--perf", [this] { options_.jit.describeToPerf = true; });
        addIgnoredFlags({"--jit-inliner", "--timetrace"});
        addIgnoredOption("--fflags", "FLAG,...");
    }

    void declareCompile() {
        app_.name("kalua compile")->description("Compiles every function, and runs nothing.");
        app_.add_option("FILE", options_.files, "Sources, or folders to search for them")
            ->required()
            ->type_name("");
        app_.add_option("--jobs", options_.jobs, "Threads; one for each core by default")
            ->check(CLI::Range(1U, kMaxJobs).description(""))
            ->type_name("N");
        addChoice("--record-stats", options_.recordLevel,
                  {{"total", RecordLevel::Total},
                   {"file", RecordLevel::File},
                   {"function", RecordLevel::Function}},
                  "Write --stats-file (stats.json) as upstream's luau-compile does");
        app_.add_flag("--binary", options_.writesBytecode,
                      "Write Kalua's bytecode to standard output, for a .luauc file");
        app_.add_flag("--only-parse", options_.stopsAtBytecode, "Only look for errors");
        declareBytecode();
        declareCodeGeneration();
        declareUpstreamCompiling();
    }

    void declareUpstreamCompiling() {
        auto& emit = options_.emit;
        addAlias(
            "--text", "--emit=bytecode", [&emit] { emit.bytecode = true; });
        addAlias(
            "--codegenir", "--emit=ir", [&emit] { emit.ir = true; });
        addAlias(
            "--codegenasm", "--emit=asm", [&emit] { emit.assembly = true; });
        addAlias(
            "--codegen,--codegenverbose", "--emit=bytecode,ir,asm",
            [&emit] { emit.bytecode = emit.ir = emit.assembly = true; });
        addAlias(
            "--remarks", "--codegen-stats", [this] { wantsRemarks_ = true; });

        const auto addName = [this](const char* option, std::string& name, const char* help) {
            app_.add_option(option, name, help)
                ->take_last()
                ->type_name("NAME")
                ->group(kUpstreamGroup);
        };
        auto& compiler = options_.compiler;
        addName("--vector-lib", compiler.vectorLib, "The library of --vector-ctor");
        addName("--vector-ctor", compiler.vectorCtor, "A host's function that makes a vector");
        addName("--vector-type", compiler.vectorType, "Another name for the type vector");

        addIgnoredFlags({"--null", "--codegennull", "--dump-constants", "--dump-regspills",
                         "--parse-cst", "--timetrace"});
        addIgnoredOption("-t", "0|1")->check(CLI::IsMember({"0", "1"}).description(""));
        addIgnoredOption("--fflags", "FLAG,...");
    }

    void declareIr() {
        app_.name("kalua ir")->description("Optimizes, compiles or runs textual IR.");
        app_.add_option("FILE", options_.files, "A .kir file")
            ->required()
            ->expected(1)
            ->type_name("");
        app_.footer("With no option, prints the functions as the passes leave them.\n"
                    "Numbers after -a are the arguments of a call.");
        app_.add_flag("--run", options_.ir.run, "Call one as native code, and print the result");
        app_.add_flag("--interpret", options_.ir.interpret,
                      "Or call it in the reference interpreter")
            ->excludes("--run");
        app_.add_flag("--no-optimize", options_.ir.skipPasses, "Run no optional pass");
        app_.add_flag("--fast", options_.ir.isFast, "Compile as quickly as possible");
        app_.add_option("--entry", options_.ir.entry, "The function to call, if not the first")
            ->type_name("NAME");
        declareCodeGeneration();
    }

    void declareBytecode() {
        const Choices<int> levels = {{"0", 0}, {"1", 1}, {"2", 2}};
        addChoice("-O", options_.compiler.optimizationLevel, levels,
                  "Bytecode optimization; 0 turns folding off");
        addChoice("-g", options_.compiler.debugLevel, levels,
                  "Debug information: none, lines (the default), locals too");
        app_.add_flag_callback(
            "--bytecode-summary",
            [this] { options_.jit.functionStatsFlags |= FunctionStats_BytecodeSummary; },
            "Add each function's opcode counts to the report");
    }

    void declareCodeGeneration() {
        JitOptions& jit = options_.jit;
        app_.add_flag("--codegen-stats{text}", reportFormat_,
                      "Report what was compiled, as text or with =json, =csv or =html")
            ->check(CLI::IsMember(namesOf(reportFormats())).description(""));
        app_.add_flag("--pass-stats", jit.recordPasses, "Add a row for each pass to the report");
        app_.add_option("--csv-separator", separator_, "One character, or tab; a comma by default")
            ->type_name("C");
        addPath("--stats-file", options_.statsFile, "FILE", "Write the report there");
        addPath("--dump-code", options_.dumpFolder, "DIR",
                "Write each function's instructions there as N.bin");

        auto& emit = options_.emit;
        Choices<bool*> listings = {
            {"ir", &emit.ir}, {"passes", &emit.passes}, {"asm", &emit.assembly}};
        if (options_.command != Command::Ir)
            listings.insert(listings.begin(), {"bytecode", &emit.bytecode});
        addSwitches("--emit", listings, "List each function");

        addChoice("--target", jit.target,
                  {{"x64", Target::X64},
                   {"x64_ms", Target::X64Ms},
                   {"a64", Target::A64},
                   {"a64_apple", Target::A64Apple},
                   {"a64_nf", Target::A64}},
                  "The instruction set and calling convention; this machine's by default");
        addChoice("--cpu", jit.cpu,
                  {{"baseline", Cpu::Baseline}, {"modern", Cpu::Modern}, {"native", Cpu::Native}},
                  "Which of its extensions to use");

        std::vector<std::string_view> passes = passNames();
        std::vector<std::string> names(passes.begin(), passes.end());
        asList(app_.add_option("--disable-pass", jit.disabledPasses,
                               "Switch off any of: " + CLI::detail::join(names, ", ")),
               names)
            ->type_name("NAME,...");

        Choices<bool*> stresses = {{"regs", &jit.stressRegisters}};
        if (options_.command != Command::Ir)
            stresses.insert(stresses.end(), {{"deopt", &jit.stressExits},
                                             {"gc", &jit.stressCollector},
                                             {"hot", &jit.stressTierUp},
                                             {"steps", &jit.stressSteps},
                                             {"interrupt", &options_.keepsInterruptSet}});
        addSwitches(
            "--stress", stresses,
            "For testing: use few registers; leave native code often; collect often; "
            "compile at once; compile in steps almost at once; keep an interrupt callback set");
        app_.add_flag("--verify", jit.verify,
                      "Check the IR, the register allocation and the JIT's invariants, and fail if "
                      "one is broken");
    }

    void readCountKinds() {
        const Choices<RunCount::Kind> kinds = countKinds();
        for (const std::string& list : countNames_) {
            for (const std::string& name : CLI::detail::split(list, ',')) {
                const size_t before = options_.jit.instrument.size();
                for (const auto& [known, kind] : kinds)
                    if (name == known || name == "all")
                        options_.jit.instrument.push_back(kind);
                if (options_.jit.instrument.size() == before)
                    throw CLI::ValidationError("--instrument",
                                               "'" + name + "' is none of " +
                                                   CLI::detail::join(namesOf(kinds), ", "));
            }
        }
    }

    void readSeparator() {
        if (app_.count("--csv-separator") == 0)
            return;
        if (options_.reportFormat != ReportFormat::Csv)
            throw CLI::ValidationError("--csv-separator", "it needs --codegen-stats=csv");
        if (separator_ == "tab" || separator_ == "\\t")
            separator_ = "\t";
        // These cannot be told from the numbers and quotes around them.
        const auto isAmbiguous = [](unsigned char c) {
            return std::isalnum(c) != 0 ||
                   std::string_view("\".-\r\n").find(char(c)) != std::string_view::npos;
        };
        if (separator_.size() != 1 || isAmbiguous(separator_[0]))
            throw CLI::ValidationError("--csv-separator",
                                       "it must be one character such as ; or |");
        options_.csvSeparator = separator_[0];
    }

    void reconcileReports() {
        JitOptions& jit = options_.jit;
        readCountKinds();
        const bool addsToReport = jit.recordPasses || !jit.instrument.empty();
        if (options_.recordLevel != RecordLevel::None) {
            if (!reportFormat_.empty() || addsToReport)
                throw CLI::ValidationError("--record-stats",
                                           "it cannot go with --codegen-stats or --pass-stats");
            if (options_.statsFile.empty())
                options_.statsFile = "stats.json";
        } else if (!reportFormat_.empty()) {
            options_.reportFormat = valueOf(reportFormats(), reportFormat_);
        } else if (addsToReport || wantsRemarks_ || !options_.statsFile.empty() ||
                   jit.functionStatsFlags != 0) {
            options_.reportFormat = ReportFormat::Text;
        }
        readSeparator();

        const ReportFormat format = options_.reportFormat;
        if (format != ReportFormat::None && format != ReportFormat::Text &&
            options_.wantsListing() && options_.statsFile.empty())
            throw CLI::ValidationError("--emit",
                                       "the listing would spoil the report; add --stats-file");
        if (options_.wantsReports() || options_.command != Command::Run)
            jit.functionStatsFlags |= FunctionStats_Enable;
        const bool isPage = format == ReportFormat::Html;
        jit.listBytecode = options_.emit.bytecode;
        jit.listIr = options_.emit.ir;
        jit.listPasses = options_.emit.passes;
        jit.listAssembly = options_.emit.assembly;
        jit.recordPasses |= isPage;
        jit.recordPressure = jit.mapCode = isPage;
        jit.recordRemarks = options_.command == Command::Explain ||
                            (format != ReportFormat::None && format != ReportFormat::Csv);
        jit.keepCode = !options_.dumpFolder.empty();
    }

    void reconcileBytecode() {
        const bool printsReport =
            options_.reportFormat != ReportFormat::None && options_.statsFile.empty();
        if (options_.writesBytecode && (printsReport || options_.wantsListing()))
            throw CLI::ValidationError("--binary",
                                       "a listing or a report would spoil the bytecode");
        const bool needsCode = options_.wantsReports() || options_.jit.verify ||
                               options_.recordLevel != RecordLevel::None;
        options_.stopsAtBytecode =
            (options_.stopsAtBytecode || options_.writesBytecode) && !needsCode;
    }

    void listPrograms() {
        auto file = options_.files.begin();
        auto code = code_.begin();
        for (const CLI::Option* option : app_.parse_order())
            if (option == app_.get_option("FILE"))
                options_.programs.push_back({*file++});
            else if (option == app_.get_option("-e"))
                options_.programs.push_back({*code++, true});
        if (options_.command == Command::Explain && options_.programs.empty())
            throw CLI::RequiredError("FILE or -e");
    }

    /// Applies what one option implies for another, and rejects what cannot work.
    void reconcile() {
        if (options_.command == Command::Diff)
            return;
        JitOptions& jit = options_.jit;
        reconcileReports();
        reconcileBytecode();
        if (options_.command == Command::Ir && !options_.programArguments.empty() &&
            !options_.ir.run && !options_.ir.interpret)
            throw CLI::ValidationError("-a", "it needs --run or --interpret");

        bool runsCode = options_.runsPrograms() || options_.ir.run;
        if (!runsCode && app_.count("--cpu") == 0)
            jit.cpu = Cpu::Modern; // so that the report does not depend on the host
        if (runsCode && jit.target != kHostTarget)
            throw CLI::ValidationError("--target", std::string("this machine runs only ") +
                                                       targetName(kHostTarget) +
                                                       " code; `kalua compile` takes any");
        if (!options_.runsPrograms())
            return;
        listPrograms();
        if (app_.count("--timeout") != 0 &&
            !(options_.timeout > 0 && options_.timeout <= kMaxTimeout))
            throw CLI::ValidationError("--timeout", "it must be above 0, and at most 1e9");
        if (app_.count("--max-memory") != 0 && options_.maxMemory <= 0)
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
        return std::find_if(
                   choices.begin(), choices.end(),
                   [&](const auto& choice) { return choice.first == name; })
            ->second;
    }

    /// One of several words; the last one given counts.
    template <typename Value>
    void addChoice(const char* name, Value& value, const Choices<Value>& choices,
                   const char* help) {
        auto store = [&value, choices](const std::string& word) { value = valueOf(choices, word); };
        app_.add_option_function<std::string>(name, store, help)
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
        asList(app_.add_option_function<std::vector<std::string>>(name, store, help),
               namesOf(switches))
            ->type_name(CLI::detail::join(namesOf(switches), ","));
    }

    static CLI::Option* asList(CLI::Option* option, const std::vector<std::string>& words) {
        return option->delimiter(',')->allow_extra_args(false)->check(
            CLI::IsMember(words).description(""));
    }

    CLI::Option* addAlias(const char* name, const std::string& meaning,
                          std::function<void()> apply) {
        return app_.add_flag_callback(name, std::move(apply), "The same as " + meaning)
            ->group(kUpstreamGroup);
    }

    void addIgnoredFlags(std::initializer_list<const char*> names) {
        for (const char* name : names)
            app_.add_flag(name)->description("No effect")->group(kUpstreamGroup);
    }

    CLI::Option* addIgnoredOption(const char* name, const char* kind) {
        return app_.add_option(name, "No effect")
            ->take_last()
            ->type_name(kind)
            ->group(kUpstreamGroup);
    }

    void addPath(const char* name, std::string& path, const char* kind, const char* help) {
        app_.add_option(name, path, help)->type_name(kind);
    }

    Options& options_;
    CLI::App app_;
    std::string reportFormat_;
    std::string separator_;
    std::vector<std::string> countNames_;
    std::vector<std::string> code_;
    bool wantsRemarks_ = false;
};

bool startsProgramArguments(const std::string& word) {
    return word == "-a" || word == "--program-args";
}

/// Whether `words` are all options and their values, to `command` or to a run.
bool areOptions(std::span<const std::string> words, Command command) {
    Options ofCommand;
    ofCommand.command = command;
    Options ofRun;
    const Parser commandParser(ofCommand);
    const Parser runParser(ofRun);
    size_t index = 0;
    while (index < words.size()) {
        const std::string& word = words[index];
        if (!word.starts_with('-') || word == kStandardInput || word == "--")
            return false;
        index += commandParser.takesNextWord(word) || runParser.takesNextWord(word) ? 2 : 1;
    }
    return index == words.size();
}

/// Removes the command's name, which only options may come before. After options, a name with
/// nothing left for it to work on is that of a file to run.
Command takeCommand(std::vector<std::string>& arguments) {
    const Choices<Command> commands = {{"compile", Command::Compile},
                                       {"explain", Command::Explain},
                                       {"diff", Command::Diff},
                                       {"ir", Command::Ir}};
    const auto end = std::ranges::find_if(arguments, startsProgramArguments);
    for (auto word = arguments.begin(); word != end; ++word) {
        for (const auto& [name, command] : commands) {
            if (*word == name &&
                (word == arguments.begin() ||
                 (word + 1 != end && areOptions({arguments.begin(), word}, command)))) {
                arguments.erase(word);
                return command;
            }
        }
    }
    return Command::Run;
}

} // namespace

lua_CompileOptions Options::compilerOptions() const {
    const auto orNull = [](const std::string& name) {
        return name.empty() ? nullptr : name.c_str();
    };
    lua_CompileOptions options{};
    options.optimizationLevel = compiler.optimizationLevel;
    options.debugLevel = compiler.debugLevel;
    options.vectorLib = orNull(compiler.vectorLib);
    options.vectorCtor = orNull(compiler.vectorCtor);
    options.vectorType = orNull(compiler.vectorType);
    return options;
}

std::variant<Options, ExitStatus> parseCommandLine(std::vector<std::string> arguments) {
    Options options;
    options.command = takeCommand(arguments);

    if (options.runsPrograms() || options.command == Command::Ir) {
        auto marker = std::ranges::find_if(arguments, startsProgramArguments);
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
