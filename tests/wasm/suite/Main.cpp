// Runs scripts in the format of WebAssembly's test suite against examples/wasm.
#include "Script.h"

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <iostream>

namespace {

namespace fs = std::filesystem;
using kalua::ir::Options;
using wasm::suite::Tally;

constexpr const char* kUsage = R"(usage: wasm_suite CONVERTER PATH [MODE...]
  CONVERTER  wabt's command with its options, such as 'wast2json --enable-tail-call'
  PATH       a .wast file, or a folder of them
  MODE       optimized, unoptimized, fast, stressed or fast-stressed; all by default
)";

const std::map<std::string, Options> kModes = {
    {"optimized", {}},
    {"unoptimized", {.optimize = false}},
    {"fast", {.fast = true}},
    {"stressed", {.verify = true, .stressRegisters = true}},
    {"fast-stressed", {.verify = true, .stressRegisters = true, .fast = true}},
};

std::vector<fs::path> scriptsAt(const fs::path& path) {
    if (!is_directory(path))
        return {canonical(path)};
    std::vector<fs::path> scripts;
    for (const fs::path& entry : fs::directory_iterator(canonical(path)))
        if (entry.extension() == ".wast")
            scripts.push_back(entry);
    std::ranges::sort(scripts);
    return scripts;
}

/// A script as JSON and modules, in a temporary folder.
class Conversion {
public:
    Conversion(const std::string& converter, const fs::path& script) {
        std::string pattern = fs::temp_directory_path() / "wasm-suite-XXXXXX";
        if (mkdtemp(pattern.data()) == nullptr)
            throw std::system_error(errno, std::generic_category(), pattern);
        folder_ = pattern;
        // A link spares the script's path the shell's quoting.
        create_symlink(script, folder_ / "script.wast");
        const std::string command =
            "cd '" + pattern + "' && " + converter + " script.wast -o script.json";
        succeeded = std::system(command.c_str()) == 0;
    }
    ~Conversion() {
        std::error_code ignored;
        remove_all(folder_, ignored);
    }
    Conversion(const Conversion&) = delete;
    Conversion& operator=(const Conversion&) = delete;

    fs::path json() const { return folder_ / "script.json"; }

    bool succeeded = false;

private:
    fs::path folder_;
};

template <class... Cells>
void printRow(const std::string& label, const Cells&... cells) {
    std::cout << std::left << std::setw(28) << label << std::right;
    ((std::cout << std::setw(9) << cells), ...) << '\n';
}

/// Gives whether the mode has passed.
bool report(const std::string& mode, const Tally& tally) {
    Tally::Row total;
    printRow(mode, "passed", "failed", "skipped");
    for (const auto& [type, row] : tally.commands) {
        printRow("  " + type, row.passed, row.failed, row.skipped);
        total = {total.passed + row.passed, total.failed + row.failed, total.skipped + row.skipped};
    }
    printRow("  all", total.passed, total.failed, total.skipped);
    for (const auto& [reason, count] : tally.reasonsToSkip)
        std::cout << "  " << count << " skipped for " << reason << '\n';
    return total.passed > 0 && total.failed == 0;
}

bool runSuite(const std::string& converter, const fs::path& path,
              std::map<std::string, Tally>& tallies) {
    std::string unread;
    for (const fs::path& script : scriptsAt(path)) {
        const std::string name = script.filename();
        const Conversion conversion(converter, script);
        if (!conversion.succeeded) {
            unread += ' ' + name;
            continue;
        }
        for (auto& [mode, tally] : tallies)
            runScript(conversion.json(), kModes.at(mode), (mode + ": ").append(name), tally);
    }
    bool isGood = true;
    for (const auto& [mode, tally] : tallies)
        isGood &= report(mode, tally);
    if (!unread.empty())
        std::cout << "Scripts skipped for errors in the converter:" << unread << '\n';
    return isGood;
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> modes(argv + std::min(argc, 3), argv + argc);
    if (argc < 3 || !std::ranges::all_of(modes, [](auto& mode) { return kModes.contains(mode); })) {
        std::cerr << kUsage;
        return 2;
    }
    std::map<std::string, Tally> tallies;
    for (const auto& [mode, options] : kModes)
        if (modes.empty() || std::ranges::count(modes, mode) > 0)
            tallies.try_emplace(mode);
    return runSuite(argv[1], argv[2], tallies) ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
