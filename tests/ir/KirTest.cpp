// kir_test FILE.kir
//
// The file holds several functions, each after comments that say what is expected of it:
//
//   ; run: memory, 5 -> 7      these arguments give this result; `-> exit 3` is a failed guard,
//                              `-> trap 3` a trap's id, and `-> fault 3` the line of an access
//   ; all: load=1 mul=0        how many such instructions optimization leaves
//   ; hot: branch=2            the same, in hot blocks
//   ; loop: load=0             the same, in the hot blocks of loops
//   ; has: offset=24           the optimized listing contains this text
//   ; linearized: 4            `constPropInstructionCount`
//   ; counts: folding.loads=2  the values of counters
//   ; needs: load-elimination  with this pass off, one of the kinds above fails
//   ; registers: few           the kinds above hold only with few registers
//   ; callees: 2               so many of the functions that follow share this one's module
//
// Each run is interpreted and made natively, in every configuration. `memory` is the sandbox's, an
// access of `protected` faults, and `@observe`, `@scribble`, `@collect` and `@mixPure` stand for
// the addresses of its helpers.
#include "Sandbox.h"
#include "analysis/ControlFlow.h"
#include "ir/Parser.h"
#include "passes/Pipeline.h"
#include "support/Text.h"

#include <fstream>
#include <iostream>
#include <sstream>

namespace kalua::backend::test {
namespace {

struct Directive {
    std::string kind;
    std::vector<std::string> words;
    std::string text;
};

struct Case {
    std::string text;
    std::vector<Directive> directives;
};

void require(bool holds, const std::string& fault) {
    if (!holds)
        throw std::runtime_error(fault);
}

std::string withAddresses(std::string line) {
    const auto replace = [&](std::string_view name, auto* helper) {
        if (const size_t at = line.find(name); at != std::string::npos)
            line.replace(at, name.size(),
                         "address:i64:" + hex(reinterpret_cast<uintptr_t>(helper)));
    };
    replace("@observe", observe);
    replace("@scribble", scribble);
    replace("@collect", collect);
    replace("@mixPure", mixPure);
    return line;
}

/// Each case's text is padded with blank lines, so that errors give lines of the file.
std::vector<Case> readCases(std::istream& file) {
    std::vector<Case> cases(1);
    size_t lineCount = 0;
    unsigned long callees = 0;
    for (std::string line; std::getline(file, line);) {
        ++lineCount;
        cases.back().text += withAddresses(line) + '\n';
        std::istringstream words(line);
        std::string marker;
        Directive directive;
        if (words >> marker >> directive.kind && marker == ";" && directive.kind.ends_with(':')) {
            directive.text = line.substr(line.find(':') + 2);
            for (std::string word; words >> word;)
                directive.words.push_back(word.substr(0, word.find(',')));
            if (directive.kind == "callees:")
                callees = std::stoul(directive.text);
            else
                cases.back().directives.push_back(directive);
        } else if (line == "}" && callees != 0) {
            --callees;
        } else if (line == "}") {
            cases.push_back({std::string(lineCount, '\n'), {}});
        }
    }
    cases.pop_back();
    return cases;
}

uint64_t literal(Type type, const std::string& word) {
    const std::optional<uint64_t> bits = word == "memory"      ? memoryAddress()
                                         : word == "protected" ? protectedAddress()
                                                               : parseLiteral(type, word);
    require(bits.has_value(), "`" + word + "` is no " + std::string(name(type)));
    return *bits;
}

bool endsAs(const Observation& seen, const std::string& how, const std::string& last, Type result) {
    if (how == "exit")
        return seen.exit == literal(Type::I32, last);
    if (how == "trap" || how == "fault") {
        return seen.trap && seen.trap->isMemoryAccess == (how == "fault") &&
               (how == "trap" ? seen.trap->id : seen.trap->line) == literal(Type::I32, last);
    }
    return !seen.exit && !seen.trap && seen.result == literal(result, last);
}

void checkRun(const Directive& run, const Program& original, const Program& optimized,
              const Executable& executable) {
    const size_t count = executable.parameters.size();
    require(run.words.size() > count + 1 && run.words[count] == "->", "bad run: " + run.text);
    std::vector<uint64_t> arguments;
    for (const Type type : executable.parameters)
        arguments.push_back(literal(type, run.words[arguments.size()]));
    const Observation expected = runInterpreted(original, arguments, 0);
    require(endsAs(expected, run.words[count + 1], run.words.back(), executable.resultType),
            run.text + ": the interpreter gave " + expected.describe());
    for (const Observation& actual :
         {runInterpreted(optimized, arguments, 0), runNatively(executable, arguments, 0)}) {
        require(actual == expected, run.text + ": compiling changed " + expected.describe() +
                                        " to " + actual.describe());
    }
}

bool holds(const Directive& property, Function& function, const CompileResult& result) {
    if (property.kind == "has:")
        return print(function).find(property.text) != std::string::npos;
    if (property.kind == "linearized:")
        return result.linearization.constPropInstructionCount == literal(Type::I32, property.text);
    if (property.kind == "counts:") {
        std::ptrdiff_t found = 0;
        result.counters.forEach([&](const CounterInfo& counter, uint64_t count) {
            found += std::ranges::count(property.words,
                                        std::string(counter.name) + '=' + toChars(count));
        });
        return found == std::ssize(property.words);
    }
    require(property.kind == "all:" || property.kind == "hot:" || property.kind == "loop:",
            "unknown directive " + property.kind);
    const ControlFlow flow(function, function.arena);
    return std::ranges::all_of(property.words, [&](const std::string& word) {
        const std::string operation = word.substr(0, word.find('='));
        const auto row = std::ranges::find(kOperations, operation, &OpInfo::name);
        require(row != kOperations.end(), "unknown operation " + operation);
        uint64_t count = 0;
        for (const BlockId block : flow.order())
            if (property.kind == "all:" ||
                (!flow.isCold(block) && (property.kind == "hot:" || flow.loopDepth(block) > 0)))
                count += std::ranges::count(function[block].instructions, row->op,
                                            [&](Value value) { return function[value].op; });
        return count == literal(Type::I32, word.substr(operation.size() + 1));
    });
}

/// Checks the runs, and gives the first property that does not hold, or nothing.
std::string tryOptions(const Case& test, const CompileOptions& options) {
    const Program original = parseModule(test.text);
    const Program program = parseModule(test.text);
    const Executable executable = install(program, options);
    std::string unmet;
    for (const Directive& directive : test.directives) {
        if (directive.kind == "run:") {
            checkRun(directive, original, program, executable);
        } else if (directive.kind != "needs:" && directive.kind != "registers:" && unmet.empty() &&
                   !holds(directive, *program[0], executable.compiled())) {
            unmet = directive.kind + ' ' + directive.text + " does not hold, with " +
                    toChars(executable.compiled().linearization.constPropInstructionCount) +
                    " linearized, in\n" + print(*program[0]);
        }
    }
    return unmet;
}

void check(const Case& test) {
    require(std::ranges::count(test.directives, "run:", &Directive::kind) > 0, "it is never run");
    const bool needsFew = std::ranges::count(test.directives, "registers:", &Directive::kind) > 0;
    CompileOptions options = sandboxOptions();
    for (const unsigned variant : {0, 1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 15}) {
        options.scansLinearly = (variant & 8) != 0;
        options.optimize = (variant & 1) == 0;
        options.fewRegisters = (variant & 2) != 0;
        options.cpu = (variant & 4) != 0 ? Cpu::Baseline : Cpu::Native;
        const std::string unmet = tryOptions(test, options);
        require(unmet.empty() || !options.optimize || (needsFew && !options.fewRegisters), unmet);
    }

    options = sandboxOptions();
    options.fewRegisters = needsFew;
    for (const std::string_view pass : passNames()) {
        options.disabledPasses = {std::string(pass)};
        tryOptions(test, options);
    }
    for (const Directive& directive : test.directives) {
        if (directive.kind == "needs:") {
            options.disabledPasses = directive.words;
            require(!tryOptions(test, options).empty(), "it does not need " + directive.text);
        }
    }
}

int run(const char* path) {
    std::ifstream file(path);
    const std::vector<Case> cases = readCases(file);
    size_t passed = 0;
    for (const Case& test : cases) {
        try {
            check(test);
            ++passed;
        } catch (const std::exception& error) {
            std::cout << path << ": the function that ends at line "
                      << std::ranges::count(test.text, '\n') << ": " << error.what() << '\n';
        }
    }
    std::cout << passed << " of " << cases.size() << " functions pass\n";
    return !cases.empty() && passed == cases.size() ? 0 : 1;
}

} // namespace
} // namespace kalua::backend::test

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: kir_test FILE.kir\n";
        return 2;
    }
    return kalua::backend::test::run(argv[1]);
}
