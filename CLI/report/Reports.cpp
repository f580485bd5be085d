#include "report/Reports.h"

#include "Files.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace {

void write(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
}

void writeListings(const JitReport& report, std::FILE* stream) {
    for (size_t index = 0; index < report.code.size(); ++index) {
        const FunctionStats& function = report.stats.functions[index];
        const FunctionCode& code = report.code[index];
        write(stream, fmt::format("; function {}: {} at {}\n", index, functionName(function),
                                  functionPosition(function)));
        if (!function.skipped.empty())
            write(stream, fmt::format("; skipped: {}\n\n", function.skipped));
        for (const auto* listing : {&code.bytecodeListing, &code.irListing, &code.assemblyListing})
            if (!listing->empty())
                write(stream, *listing + "\n");
    }
}

void dumpCode(const JitReport& report, const std::filesystem::path& folder) {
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

} // namespace

void writeReports(const JitReport& report, const Options& options, std::FILE* stream) {
    std::fflush(stdout); // the program's output comes first

    if (options.wantsListing())
        writeListings(report, stream);
    if (options.reportFormat != ReportFormat::None) {
        auto format = options.reportFormat == ReportFormat::Json ? jsonReport : textReport;
        std::string text = format(report, options.jit.target);
        if (options.statsFile.empty())
            write(stream, text);
        else
            writeWhole(options.statsFile, text);
    }
    if (!options.dumpFolder.empty())
        dumpCode(report, options.dumpFolder);
}

} // namespace kalua::cli
