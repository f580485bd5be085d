#include "report/Reports.h"

#include "Files.h"
#include "report/Text.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace {

void write(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
}

void writeListings(const JitReport& report, const Options& options, std::FILE* stream) {
    for (size_t index = 0; index < report.code.size(); ++index) {
        const FunctionStats& function = report.stats.functions[index];
        const FunctionCode& code = report.code[index];
        write(stream, fmt::format("; function {}: {} at {}\n", index, functionName(function),
                                  functionPosition(function)));
        if (!function.skipped.empty())
            write(stream, fmt::format("; skipped: {}\n\n", function.skipped));
        for (const auto& [isWanted, listing] :
             {std::pair{options.emit.bytecode, &code.bytecodeListing},
              {options.emit.passes, &code.passListing},
              {options.emit.ir, &code.irListing},
              {options.emit.assembly, &code.assemblyListing}})
            if (isWanted && !listing->empty())
                write(stream, *listing + "\n");
    }
}

void dumpCode(const JitReport& report, const Path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error)
        throw std::system_error(error, "cannot create " + folder.string());

    for (size_t index = 0; index < report.code.size(); ++index) {
        const std::vector<uint8_t>& bytes = report.code[index].instructions;
        writeWhole(folder / fmt::format("{}.bin", index),
                   {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    }
}

std::string formatted(const JitReport& report, const Options& options, const SourceText& sources,
                      const Circumstances& circumstances) {
    switch (options.reportFormat) {
    case ReportFormat::Json: return jsonReport(report, options.jit.target);
    case ReportFormat::Csv: return csvReport(report, options);
    case ReportFormat::Html: return htmlReport(report, options.jit.target, sources, circumstances);
    default: return textReport(report, options.jit.target);
    }
}

} // namespace

void writeReports(const JitReport& report, const Options& options, const SourceText& sources,
                  std::FILE* stream, const Circumstances& circumstances) {
    std::fflush(stdout); // the program's output comes first

    if (options.wantsListing())
        writeListings(report, options, stream);
    if (options.reportFormat != ReportFormat::None) {
        std::string text = formatted(report, options, sources, circumstances);
        if (options.statsFile.empty())
            write(stream, text);
        else
            writeWhole(options.statsFile, text);
    }
    if (!options.dumpFolder.empty())
        dumpCode(report, options.dumpFolder);
}

bool isFreeOfFaults(const JitReport& report) {
    if (report.counters.at("compile.faults") == 0)
        return true;
    for (const FunctionStats& row : report.stats.functions)
        if (!row.skipped.empty())
            printError(printable(fmt::format("{}: {}", row.id, row.skipped)));
    printError(fmt::format("--verify: {} compilations failed by a fault in Kalua{}",
                           report.counters.at("compile.faults"),
                           report.stats.functions.empty() ? "; --codegen-stats says which" : ""));
    return false;
}

} // namespace kalua::cli
