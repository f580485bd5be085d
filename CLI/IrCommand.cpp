#include "Commands.h"
#include "Files.h"
#include "Numbers.h"
#include "report/Reports.h"

#include "kalua/Backend.h"

#include <fmt/format.h>

#include <bit>
#include <optional>

namespace kalua::cli {

namespace {

/// What a failed guard handed to the exit handler.
struct GuardExit {
    uint32_t id = 0;
    std::vector<uint64_t> values;
};

uint64_t recordExit(void* data, uint32_t id, const uint64_t* values, uint32_t count) {
    *static_cast<std::optional<GuardExit>*>(data) = GuardExit{id, {values, values + count}};
    return 0;
}

template <typename Number, typename Bits>
uint64_t bitsOf(const std::string& text, const char* typeName) {
    const std::optional<Number> number = parseNumber<Number>(text);
    if (!number)
        throw std::invalid_argument(fmt::format("the argument '{}' is not an {}", text, typeName));
    return std::bit_cast<Bits>(*number);
}

uint64_t parseArgument(const std::string& text, ir::Type type) {
    switch (type) {
    case ir::Type::I32: return bitsOf<int32_t, uint32_t>(text, "i32");
    case ir::Type::F32: return bitsOf<float, uint32_t>(text, "f32");
    case ir::Type::F64: return bitsOf<double, uint64_t>(text, "f64");
    default: return bitsOf<int64_t, uint64_t>(text, "i64");
    }
}

std::vector<uint64_t> parseArguments(const ir::Function& function,
                                     const std::vector<std::string>& texts) {
    std::vector<ir::Type> types = function.parameters();
    if (texts.size() != types.size())
        throw std::invalid_argument(fmt::format("{} takes {} after -a, not {}", function.name(),
                                                countOf(types.size(), "argument"), texts.size()));
    std::vector<uint64_t> arguments(types.size());
    for (size_t index = 0; index < types.size(); ++index)
        arguments[index] = parseArgument(texts[index], types[index]);
    return arguments;
}

void printResult(uint64_t bits, ir::Type type) {
    switch (type) {
    case ir::Type::I32: fmt::print("{}\n", int32_t(bits)); break;
    case ir::Type::F32: fmt::print("{}\n", std::bit_cast<float>(uint32_t(bits))); break;
    case ir::Type::F64: fmt::print("{}\n", std::bit_cast<double>(bits)); break;
    default: fmt::print("{}\n", int64_t(bits)); break;
    }
}

ir::Options backendOptions(const Options& options) {
    return {.target = options.jit.target,
            .cpu = options.jit.cpu,
            .optimize = !options.ir.skipPasses,
            .disabledPasses = options.jit.disabledPasses,
            .exitHandler = recordExit,
            .verify = true,
            .stressRegisters = options.jit.stressRegisters,
            .recordPasses = options.jit.recordPasses,
            .listIr = options.jit.listIr,
            .listPasses = options.jit.listPasses,
            .listAssembly = options.jit.listAssembly,
            .mapCode = options.jit.mapCode,
            .fast = options.ir.isFast};
}

JitReport reportOf(const ir::ModuleCode& module, const std::string& file) {
    JitReport report{module.stats(), module.counters(), {}};
    for (ir::Symbol function{0}; function.id < report.stats.functions.size(); ++function.id) {
        ir::Code code = module[function];
        std::span<const uint8_t> bytes = code.instructions();
        FunctionCode& output = report.code.emplace_back();
        output.irListing = code.irListing();
        output.passListing = code.passListing();
        output.assemblyListing = code.assemblyListing();
        output.map = code.map();
        output.instructions.assign(bytes.begin(), bytes.end());
        report.stats.functions[function.id].source = displayName(file);
    }
    return report;
}

ir::Symbol entryOf(const ir::Module& module, const Options& options) {
    std::optional<ir::Symbol> entry =
        options.ir.entry ? module.find(*options.ir.entry) : ir::Symbol{0};
    if (!entry)
        throw std::invalid_argument(fmt::format("there is no function '{}'", *options.ir.entry));
    return *entry;
}

void process(const ir::Module& module, const Options& options) {
    std::optional<GuardExit> exit;
    ir::Options settings = backendOptions(options);
    settings.exitData = &exit;

    bool executes = options.ir.run || options.ir.interpret;
    if (!executes && !options.wantsReports()) {
        fmt::print("{}", module.optimized(settings).print());
        return;
    }

    std::optional<ir::ModuleCode> code;
    if (options.ir.run || options.wantsReports())
        code = module.compile(settings);
    if (executes) {
        ir::Symbol entry = entryOf(module, options);
        std::vector<uint64_t> arguments = parseArguments(module[entry], options.programArguments);
        std::vector<uint64_t> results = options.ir.run
                                            ? std::vector{(*code)[entry].call(arguments)}
                                            : module.interpret(entry, arguments, settings);
        std::vector<ir::Type> types = module.signature(entry).results;
        if (exit)
            fmt::print("guard {} failed with [{:#x}]\n", exit->id, fmt::join(exit->values, ", "));
        for (size_t index = 0; index < types.size() && !exit; ++index)
            printResult(results[index], types[index]);
    }
    if (options.wantsReports())
        writeReports(reportOf(*code, options.files.front()), options, SourceText(options),
                     executes ? stderr : stdout);
}

} // namespace

ExitStatus irCommand(const Options& options) {
    const std::string& file = options.files.front();
    const char* separator = ":"; // a parser's error starts with its line and column
    try {
        ir::Module module = ir::Module::parse(readText(file));
        separator = ": ";
        process(module, options);
        return ExitStatus::Success;
    } catch (const ir::Error& error) {
        printError(displayName(file) + separator + error.what());
        return ExitStatus::Failure;
    } catch (const std::invalid_argument& error) {
        printFailure(error);
        return ExitStatus::WrongCall;
    }
}

} // namespace kalua::cli
