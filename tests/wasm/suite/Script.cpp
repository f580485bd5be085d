#include "Script.h"

#include "Files.h"
#include "Spectest.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <iostream>

namespace wasm::suite {
namespace {

using Json = nlohmann::json;
using Words = std::vector<uint64_t>;

/// A command that needs what the runner lacks.
struct Skip {
    std::string reason;
};

/// How the suite's message for each trap begins.
const std::map<TrapKind, std::string_view> kTrapTexts = {
    {TrapKind::Unreachable, "unreachable"},
    {TrapKind::MemoryBounds, "out of bounds memory access"},
    {TrapKind::TableBounds, "out of bounds table access"},
    {TrapKind::DivisionByZero, "integer divide by zero"},
    {TrapKind::IntegerOverflow, "integer overflow"},
    {TrapKind::NanToInteger, "invalid conversion to integer"},
    {TrapKind::CallBounds, "undefined element"},
    {TrapKind::CallOfNull, "uninitialized element"},
    {TrapKind::CallType, "indirect call type mismatch"},
    {TrapKind::StackOverflow, "call stack exhausted"},
};

void check(bool holds, const std::string& failure) {
    if (!holds)
        throw std::runtime_error(failure);
}

/// The host's reference N is N + 1, since null is 0.
uint64_t bitsOf(const Json& value) {
    const std::string text = value.at("value");
    return text == "null" ? 0 : std::stoull(text) + (value.at("type") == "externref" ? 1 : 0);
}

bool matches(const Json& expected, uint64_t bits) {
    const std::string type = expected.at("type");
    const std::string text = expected.at("value");
    // A script cannot say which function it expects.
    if (type == "funcref" && text != "null")
        return bits != 0;

    const bool isNarrow = type == "i32" || type == "f32";
    const uint64_t all = isNarrow ? UINT32_MAX : UINT64_MAX;
    const uint64_t quietNan = isNarrow ? 0x7fc00000 : 0x7ff8000000000000;
    if (text == "nan:canonical")
        return (bits & all >> 1) == quietNan;
    if (text == "nan:arithmetic")
        return (bits & quietNan) == quietNan;
    return (bits & all) == (bitsOf(expected) & all);
}

class Script {
public:
    Script(std::filesystem::path folder, ir::Options options)
        : folder_(std::move(folder)), options_(std::move(options)) {}

    /// Throws a Skip, or an exception if the command fails.
    void execute(const Json& command) {
        const std::string type = command.at("type");
        const std::string name = command.value("name", "");
        if (type == "module")
            define(name, command);
        else if (type == "register")
            registered_[command.at("as")] = instances_.at(name);
        else if (type == "action")
            perform(command.at("action"));
        else if (type == "assert_return")
            expectResults(command);
        else if (type == "assert_trap" || type == "assert_exhaustion")
            expectTrap(command, [&] { perform(command.at("action")); });
        else if (type == "assert_uninstantiable")
            expectTrap(command, [&] { instantiate(command); });
        else if (type == "assert_malformed")
            expectFault(Fault::Malformed, [&] { compile(command); });
        else if (type == "assert_invalid")
            expectFault(Fault::Invalid, [&] { compile(command); });
        else if (type == "assert_unlinkable")
            expectFault(Fault::Unlinkable, [&] { instantiate(command); });
        else if (type == "assert_exception")
            throw Skip{"exceptions"};
        else
            throw std::runtime_error("the command is unknown");
    }

private:
    /// Of a module. If it was skipped, so is all that uses it.
    struct Outcome {
        const Instance* instance = nullptr;
        std::string reasonToSkip;

        const Instance& get() const {
            if (!reasonToSkip.empty())
                throw Skip{reasonToSkip};
            check(instance != nullptr, "an earlier module has failed");
            return *instance;
        }
    };

    /// Keeps the outcome under `name`, and as the latest under the empty name.
    void define(const std::string& name, const Json& command) {
        instances_[name] = instances_[""] = {};
        try {
            instances_[name] = instances_[""] = {&instantiate(command), {}};
        } catch (const Skip& skip) {
            instances_[name] = instances_[""] = {nullptr, skip.reason};
            throw;
        }
    }

    const Program& compile(const Json& command) {
        const std::string file = command.at("filename");
        if (!file.ends_with(".wasm"))
            throw Skip{"the text format"};
        try {
            return programs_.emplace_back(readFile(folder_ / file), options_);
        } catch (const ModuleError& error) {
            if (error.fault == Fault::Unsupported)
                throw Skip{error.reason};
            throw;
        }
    }

    /// A skipped module might have written to what it imports, so the script's later expectations
    /// of those instances need not hold. It cannot be decoded, but their names show in its bytes.
    void distrustImportsOf(const Json& command, const Skip& skip) {
        const std::vector<uint8_t> file = readFile(folder_ / command.at("filename"));
        const std::string bytes(file.begin(), file.end());
        for (const auto& [name, outcome] : registered_)
            if (bytes.find(static_cast<char>(name.size()) + name) != std::string::npos)
                distrusted_.try_emplace(outcome.instance, skip);
    }

    Instance& instantiate(const Json& command) try {
        const Program& program = compile(command);
        Instance& instance = allInstances_.emplace_back(program, [&](const Import& import) {
            if (import.module == "spectest")
                return spectest_.findExport(import.name);
            const auto found = registered_.find(std::string(import.module));
            return found != registered_.end() ? found->second.get().findExport(import.name)
                                              : Extern();
        });
        instance.initialize();
        return instance;
    } catch (const Skip& skip) {
        if (command.at("type") != "assert_unlinkable")
            distrustImportsOf(command, skip);
        throw;
    }

    Words perform(const Json& action) {
        const Instance& instance = instances_.at(action.value("module", "")).get();
        if (distrusted_.contains(&instance))
            throw Skip{distrusted_.at(&instance)};
        const std::string name = action.at("field");
        if (action.at("type") == "get")
            return {*std::get<GlobalCell>(instance.findExport(name)).bits};

        const Callable& function = *std::get<const Callable*>(instance.findExport(name));
        const FunctionType& type =
            instance.module().typeOf(instance.module().exports.at(name).index);
        Words words;
        for (const Json& argument : action.at("args"))
            words.push_back(bitsOf(argument));
        check(words.size() == type.parameters.size(), "the count of arguments is wrong");
        words.resize(std::max(words.size(), type.results.size()));
        run(function, words.data());
        words.resize(type.results.size());
        return words;
    }

    void expectResults(const Json& command) {
        const Words results = perform(command.at("action"));
        const Json& expected = command.at("expected");
        if (!std::ranges::equal(expected, results, matches))
            throw std::runtime_error("expected " + expected.dump() + ", got " +
                                     Json(results).dump());
    }

    static void expectTrap(const Json& command, const std::function<void()>& work) {
        const std::string text = command.at("text");
        try {
            work();
        } catch (const Trap& trap) {
            return check(text.starts_with(kTrapTexts.at(trap.kind)),
                         "expected " + text + ", got " + trap.what());
        }
        throw std::runtime_error("expected " + text + ", got no trap");
    }

    static void expectFault(Fault fault, const std::function<void()>& work) {
        try {
            work();
        } catch (const ModuleError& error) {
            return check(error.fault == fault, std::string("got another fault: ") + error.what());
        }
        throw std::runtime_error("the module was accepted");
    }

    std::filesystem::path folder_;
    ir::Options options_;
    Spectest spectest_;
    /// All live to the end, since a table may hold functions even of an instance that trapped.
    std::deque<Program> programs_;
    std::deque<Instance> allInstances_;
    std::map<std::string, Outcome> instances_;
    std::map<std::string, Outcome> registered_;
    std::map<const Instance*, Skip> distrusted_;
};

} // namespace

void runScript(const std::filesystem::path& json, const ir::Options& options,
               const std::string& label, Tally& tally) {
    Script script(json.parent_path(), options);
    const Json document = Json::parse(std::ifstream(json));
    for (const Json& command : document.at("commands")) {
        const std::string type = command.at("type");
        Tally::Row& row = tally.commands[type];
        try {
            script.execute(command);
            ++row.passed;
        } catch (const Skip& skip) {
            ++row.skipped;
            ++tally.reasonsToSkip[skip.reason];
        } catch (const std::exception& error) {
            ++row.failed;
            std::cout << label << ':' << command.at("line") << ": " << type << ": " << error.what()
                      << std::endl;
        }
    }
}

} // namespace wasm::suite
