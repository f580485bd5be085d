// `ir::Function` and `ir::Code`.
#include "Compilation.h"
#include "api/Bodies.h"
#include "ir/Parser.h"
#include "passes/Pipeline.h"
#include "reference/Interpreter.h"
#include "reference/NativeCall.h"
#include "runtime/SharedCodeHeap.h"
#include "support/Text.h"

namespace kalua::ir {

struct Code::Body {
    backend::CompileResult result;
    LoweringStats stats;
    std::vector<backend::Type> parameters;
    backend::Type resultType = backend::Type::Void;
    backend::InstalledCode installed;
    /// Why nothing is installed.
    std::string refusal;
};

namespace {

constexpr const char* kNeedsRuntime = "a managed function runs only inside its virtual machine";

/// Compiling changes a function, so it works on one of these.
std::unique_ptr<backend::Function> copyOf(const backend::Function& source) {
    auto copy = std::make_unique<backend::Function>(source.name, source.convention,
                                                    source.parameters, source.result);
    copy->reservedBytes = source.reservedBytes;
    copy->outgoingBytes = source.outgoingBytes;
    copy->stackCheck = source.stackCheck;
    copy->pollSpan = source.pollSpan;
    copy->names = source.names;
    copy->instructions.reserve(source.instructions.size() * 5 / 4);
    for (const backend::Instruction& instruction : source.instructions) {
        if (instruction.is(backend::OpInfo::kFloating)) {
            copy->floating(instruction.op, instruction.type,
                           static_cast<uint64_t>(instruction.immediate));
        } else {
            copy->create(instruction, instruction.operands);
        }
    }
    for (const backend::FrameState& state : source.states)
        copy->addState(state.values, state.parent);
    copy->blocks = source.blocks;
    for (backend::Block& block : copy->blocks) {
        block.instructions.assign(copy->arena, block.instructions);
        block.predecessors.assign(copy->arena, block.predecessors);
        block.successors.assign(copy->arena, block.successors);
    }
    return copy;
}

backend::CompileOptions toInternal(const Options& options) {
    return {.target = options.target,
            .cpu = options.cpu,
            .optimize = options.optimize,
            .disabledPasses = options.disabledPasses,
            .fewRegisters = options.stressRegisters,
            .verify = options.verify,
            .exitHandler = options.exitHandler,
            .exitData = options.exitData,
            .recordPasses = options.recordPasses,
            .listIr = options.listIr,
            .listPasses = options.listPasses,
            .listAssembly = options.listAssembly,
            .mapCode = options.mapCode};
}

void checkArguments(size_t expected, size_t given) {
    if (given != expected) {
        throw Error("wrong number of arguments: the function takes " + backend::toChars(expected) +
                    ", not " + backend::toChars(given));
    }
}

} // namespace

std::vector<std::string_view> passNames() {
    return backend::passNames();
}

Function::Function(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

Function Function::parse(std::string_view text) {
    try {
        return Function(std::make_shared<Body>(Body{backend::parse(text)}));
    } catch (const backend::ParseError& error) {
        throw Error(error.what());
    }
}

std::string Function::print() const {
    return std::string(backend::kVersionLine) + backend::print(*body_->function);
}

const std::string& Function::name() const {
    return body_->function->name;
}

std::vector<Type> Function::parameters() const {
    std::vector<Type> types(body_->function->parameters.size());
    std::ranges::transform(body_->function->parameters, types.begin(), toPublic);
    return types;
}

Type Function::result() const {
    return toPublic(body_->function->result);
}

Function Function::optimized(const Options& options) const {
    std::unique_ptr<backend::Function> copy = copyOf(*body_->function);
    const backend::CompileOptions internal = toInternal(options);
    backend::CompileResult unused;
    backend::Compilation compilation{*copy, internal, unused};
    try {
        for (backend::Optimizer optimizer(compilation); optimizer.advance();) {
        }
    } catch (const backend::CompileError& error) {
        throw Error(error.what());
    }
    return Function(std::make_shared<Body>(Body{std::move(copy)}));
}

Code Function::compile(const Options& options) const {
    const backend::Function& function = *body_->function;
    const auto code = std::make_shared<Code::Body>();
    code->result = backend::compile(*copyOf(function), toInternal(options));
    if (!code->result.ok())
        throw Error(code->result.stats.skipped);
    code->stats.functionStatsFlags = FunctionStats_Enable;
    code->result.addTo(code->stats);
    code->parameters = function.parameters;
    code->resultType = function.result;

    if (function.convention != backend::Convention::C) {
        code->refusal = kNeedsRuntime;
    } else if (!backend::canRun(options.target, options.cpu)) {
        code->refusal = "the code is for another kind of processor";
    } else {
        code->installed = backend::installShared(code->result.code, code->refusal);
        if (!code->installed)
            throw Error(code->refusal);
    }
    return Code(code);
}

uint64_t Function::interpret(std::span<const uint64_t> arguments, const Options& options) const {
    const backend::Function& function = *body_->function;
    if (function.convention != backend::Convention::C)
        throw Error(kNeedsRuntime);
    checkArguments(function.parameters.size(), arguments.size());
    try {
        return backend::interpret(
            function, arguments,
            {.exitHandler = options.exitHandler, .exitData = options.exitData});
    } catch (const backend::InterpreterError& error) {
        throw Error(error.what());
    }
}

Code::Code(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

uintptr_t Code::address() const {
    if (!body_->installed)
        throw Error(body_->refusal);
    return reinterpret_cast<uintptr_t>(body_->installed.start());
}

uint64_t Code::call(std::span<const uint64_t> arguments) const {
    checkArguments(body_->parameters.size(), arguments.size());
    if (arguments.size() > backend::kMostNativeArguments)
        throw Error("a function of more than 64 parameters must be called through `entry`");
    return backend::callNative(address(), body_->parameters, arguments, body_->resultType);
}

const LoweringStats& Code::stats() const {
    return body_->stats;
}

std::map<std::string, uint64_t> Code::counters() const {
    std::map<std::string, uint64_t> counters;
    body_->result.counters.forEach([&](const backend::CounterInfo& counter, uint64_t count) {
        counters.emplace(counter.name, count);
    });
    return counters;
}

std::span<const uint8_t> Code::instructions() const {
    return std::span(body_->result.code).first(body_->result.stats.asmSize);
}

const std::string& Code::irListing() const {
    return body_->result.irListing;
}

const std::string& Code::passListing() const {
    return body_->result.passListing;
}

const std::string& Code::assemblyListing() const {
    return body_->result.assemblyListing;
}

const CodeMap& Code::map() const {
    return body_->result.map;
}

} // namespace kalua::ir
