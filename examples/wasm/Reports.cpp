#include "Reports.h"

#include <algorithm>
#include <iomanip>

namespace wasm {
namespace {

using kalua::FunctionStats;

constexpr size_t kLargestFunctions = 10;

/// The symbols of that name, or all if it is empty.
std::vector<uint32_t> symbolsNamed(const kalua::ir::ModuleCode& code, const std::string& name) {
    const std::vector<FunctionStats>& rows = code.stats().functions;
    std::vector<uint32_t> symbols;
    for (uint32_t symbol = 0; symbol < rows.size(); ++symbol)
        if (name.empty() || rows[symbol].name == name)
            symbols.push_back(symbol);
    if (symbols.empty() && !name.empty())
        throw std::runtime_error("no function is named " + name);
    return symbols;
}

template <class... Cells>
void printRow(std::ostream& out, std::string_view label, const Cells&... cells) {
    ((out << std::setw(13) << cells), ...) << "  " << label << '\n';
}

void printFunction(std::ostream& out, const FunctionStats& row) {
    printRow(out, row.name, row.irCount, row.asmCount, row.asmSize, row.spillsToSlot, row.reloads);
}

} // namespace

void printStatistics(std::ostream& out, const kalua::ir::ModuleCode& code,
                     const std::string& function) {
    const std::vector<FunctionStats>& rows = code.stats().functions;
    std::vector<uint32_t> shown = symbolsNamed(code, function);
    std::ranges::stable_sort(shown, std::greater(), [&](uint32_t at) { return rows[at].asmSize; });
    shown.resize(std::min(shown.size(), kLargestFunctions));

    FunctionStats total;
    total.name = "all " + std::to_string(rows.size()) + " functions";
    for (const FunctionStats& row : rows) {
        total.irCount += row.irCount;
        total.asmCount += row.asmCount;
        total.asmSize += row.asmSize;
        total.spillsToSlot += row.spillsToSlot;
        total.reloads += row.reloads;
    }
    printRow(out, "function", "irCount", "asmCount", "asmSize", "spillsToSlot", "reloads");
    printFunction(out, total);
    for (const uint32_t symbol : shown)
        printFunction(out, rows[symbol]);

    out << '\n';
    printRow(out, "bytes of executable memory", code.bytes());
    for (const auto& [name, count] : code.counters())
        if (count != 0)
            printRow(out, name, count);
}

void printListings(std::ostream& out, const kalua::ir::ModuleCode& code,
                   const std::string& function) {
    for (const uint32_t symbol : symbolsNamed(code, function)) {
        const kalua::ir::Code one = code[{symbol}];
        out << "; " << code.stats().functions[symbol].name << '\n'
            << one.irListing() << one.assemblyListing() << '\n';
    }
}

} // namespace wasm
