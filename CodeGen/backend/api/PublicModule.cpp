// `ir::Module`.
#include "Compilation.h"
#include "api/BuilderState.h"
#include "ir/Parser.h"
#include "support/Parallel.h"
#include "support/Text.h"

#include <typeinfo>

namespace kalua::ir {
namespace {

/// One that is compiled as soon as it is built may as well start with room to grow.
constexpr size_t kTranslatedInstructions = 256;

/// A thread hands these on from each function to the next, so that they seldom have to grow.
struct Tables {
    std::vector<backend::Instruction> instructions;
    std::vector<backend::Block> blocks;

    void lendTo(backend::Function& empty) {
        instructions.clear();
        blocks.assign(1, {});
        exchangeWith(empty);
    }
    void exchangeWith(backend::Function& function) {
        instructions.swap(function.instructions);
        blocks.swap(function.blocks);
    }
};

[[noreturn]] void fail(const backend::Declaration& function, std::string_view fault) {
    throw Error("function " + backend::quote(function.name) + ": " + std::string(fault));
}

/// Adds one to a count for as long as it lives.
class Counted {
public:
    explicit Counted(std::atomic<uint32_t>& count) : count_(count) { ++count_; }
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    ~Counted() { --count_; }

private:
    std::atomic<uint32_t>& count_;
};

} // namespace

const backend::Declaration& Module::State::operator[](Symbol function) const {
    if (function.id >= declarations->size())
        throw Error("the function is not one of this module's");
    return (*declarations)[function.id];
}

std::unique_ptr<backend::Function> Module::State::begin(Symbol function,
                                                        size_t expectedInstructions) const {
    auto empty = std::make_unique<backend::Function>((*this)[function], expectedInstructions);
    empty->module = declarations;
    empty->symbol = function.id;
    empty->pinnedRegisters = pinnedRegisters;
    return empty;
}

Module::Module(uint32_t pinnedRegisters) : state_(std::make_unique<State>()) {
    state_->pinnedRegisters = pinnedRegisters;
    if (pinnedRegisters > backend::kMaxPinnedRegisters)
        throw Error("at most two registers can be pinned");
}

Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

Module::State& Module::state() const {
    if (state_ == nullptr)
        throw Error("the module has been moved from");
    return *state_;
}

Module Module::parse(std::string_view text) try {
    std::vector<std::unique_ptr<backend::Function>> functions = backend::parseModule(text);
    Module module(functions[0]->pinnedRegisters);
    State& s = module.state();
    *s.declarations = *functions[0]->module;
    for (std::unique_ptr<backend::Function>& function : functions) {
        function->module = s.declarations;
        s.definitions.push_back(
            std::make_shared<Function::Body>(Function::Body{std::move(function)}));
    }
    return module;
} catch (const backend::ParseError& error) {
    throw Error(error.what());
}

std::string Module::print() const {
    std::string text(backend::kVersionLine);
    for (Symbol function{0}; function.id < size(); ++function.id)
        text += (function.id == 0 ? "" : "\n") + backend::print(*(*this)[function].body_->function);
    return text;
}

Symbol Module::declare(std::string name, const Signature& signature) {
    State& s = state();
    backend::Declaration declaration = toDeclaration(std::move(name), signature);
    if (s.compilations != 0)
        fail(declaration, "it cannot be declared while the module is being compiled");
    s.definitions.resize(s.declarations->size() + 1);
    s.declarations->push_back(std::move(declaration));
    return {size() - 1};
}

void Module::define(const Function& function) {
    State& s = state();
    const backend::Function& body = *function.body_->function;
    if (body.module != s.declarations)
        fail(declarationOf(body), "it was not built for this module");
    if (s.definitions[body.symbol] != nullptr)
        fail(declarationOf(body), "it is defined already");
    s.definitions[body.symbol] = function.body_;
}

uint32_t Module::size() const {
    return static_cast<uint32_t>(state().declarations->size());
}

std::optional<Symbol> Module::find(std::string_view name) const {
    const backend::Declarations& all = *state().declarations;
    const auto found = std::ranges::find(all, name, &backend::Declaration::name);
    if (found == all.end())
        return std::nullopt;
    return Symbol{static_cast<uint32_t>(found - all.begin())};
}

const std::string& Module::name(Symbol function) const {
    return state()[function].name;
}

Signature Module::signature(Symbol function) const {
    return toSignature(state()[function]);
}

Function Module::operator[](Symbol function) const {
    const backend::Declaration& declaration = state()[function];
    if (state().definitions[function.id] == nullptr)
        fail(declaration, "it is declared, but not defined");
    return Function(state().definitions[function.id]);
}

Module Module::optimized(const Options& options) const {
    Module copy(state().pinnedRegisters);
    State& s = copy.state();
    *s.declarations = *state().declarations;
    for (Symbol function{0}; function.id < size(); ++function.id) {
        s.definitions.push_back((*this)[function].optimized(options).body_);
        s.definitions.back()->function->module = s.declarations;
    }
    return copy;
}

ModuleCode Module::compile(const Options& options, const Translator& translate) const {
    const State& s = state();
    const Counted underWay(s.compilations);
    const backend::CompileOptions internal = toInternal(options);
    const auto compileOne = [&](Symbol function, Tables& tables) {
        if (s.definitions[function.id] != nullptr || !translate)
            return backend::compile(*(*this)[function].body_->function->clone(), internal);
        std::unique_ptr<backend::Function> empty = s.begin(function, kTranslatedInstructions);
        tables.lendTo(*empty);
        Builder builder(std::make_unique<Builder::State>(std::move(empty)));
        try {
            translate(function, builder);
            Builder::State& built = builder.state();
            const backend::ControlFlow& flow = built.finish(!options.fast || options.verify);
            backend::CompileResult result = backend::compile(*built.function, internal, &flow);
            tables.exchangeWith(*built.function);
            return result;
        } catch (const Error& error) {
            if (typeid(error) != typeid(Error))
                throw;
            fail(s[function], error.what());
        }
    };
    std::vector<backend::CompileResult> results(size());
    backend::forEachInParallel(size(), options.threads, [&] {
        return [&, tables = Tables()](size_t index) mutable {
            const Symbol function{static_cast<uint32_t>(index)};
            results[index] = compileOne(function, tables);
            if (!results[index].ok())
                fail(s[function], results[index].stats.skipped);
        };
    });

    std::shared_ptr<ModuleCode::Body> code;
    try {
        // The declarations are copied, since the module may gain more while the code is in use.
        code = std::make_shared<ModuleCode::Body>(
            ModuleCode::Body{{linkFor(std::move(results), options),
                              std::make_shared<backend::Declarations>(*s.declarations), true}});
    } catch (const backend::LimitError& error) {
        throw Error(error.what());
    }
    code->image.install(options);
    code->image.takeStatistics();
    return ModuleCode(code);
}

std::vector<uint64_t> Module::interpret(Symbol function, std::span<const uint64_t> arguments,
                                        const Options& options) const {
    std::vector<const backend::Function*> all;
    for (const std::shared_ptr<const Function::Body>& body : state().definitions)
        all.push_back(body != nullptr ? body->function.get() : nullptr);
    return interpretWithin(all, *(*this)[function].body_->function, arguments, options);
}

} // namespace kalua::ir
