#include "api/Bodies.h"

#include "reference/Interpreter.h"
#include "support/Text.h"

namespace kalua::ir {
namespace {

template <class To, class From, class Conversion>
std::vector<To> converted(const std::vector<From>& items, Conversion convert) {
    std::vector<To> result(items.size());
    std::ranges::transform(items, result.begin(), convert);
    return result;
}

} // namespace

backend::CompileOptions toInternal(const Options& options) {
    return {.target = options.target,
            .cpu = options.cpu,
            .optimize = options.optimize && !options.fast,
            .scansLinearly = options.fast,
            .disabledPasses = options.disabledPasses,
            .fewRegisters = options.stressRegisters,
            .verify = options.verify,
            .keepsFramePointer = options.describeToPerf,
            .exitHandler = options.exitHandler,
            .exitData = options.exitData,
            .recordSpills = !options.fast || options.recordPasses || options.mapCode,
            .recordPasses = options.recordPasses,
            .recordStretches = options.describeToGdb || options.describeToPerf,
            .listIr = options.listIr,
            .listPasses = options.listPasses,
            .listAssembly = options.listAssembly,
            .mapCode = options.mapCode};
}

backend::Declaration toDeclaration(std::string name, const Signature& signature) {
    const auto convert = [](Type type) { return toInternal(type); };
    const bool isC = signature.convention == Convention::C;
    backend::Declaration declaration{std::move(name),
                                     isC ? backend::Convention::C : backend::Convention::Internal,
                                     converted<backend::Type>(signature.parameters, convert),
                                     converted<backend::Type>(signature.results, convert)};
    if (declaration.results.size() == 1 && declaration.results[0] == backend::Type::Void)
        declaration.results.clear();
    if (isC && declaration.results.size() > 1)
        throw Error("only an internal function has several results");
    return declaration;
}

backend::Declaration declarationOf(const backend::Function& function) {
    return {function.name, function.convention, function.parameters, function.results()};
}

Signature toSignature(const backend::Declaration& declaration) {
    return {converted<Type>(declaration.parameters, toPublic),
            converted<Type>(declaration.results, toPublic),
            declaration.convention == backend::Convention::C ? Convention::C
                                                             : Convention::Internal};
}

std::map<std::string, uint64_t> toMap(const backend::Counters& counters) {
    std::map<std::string, uint64_t> map;
    counters.forEach([&](const backend::CounterInfo& counter, uint64_t count) {
        map.emplace(counter.name, count);
    });
    return map;
}

void checkArguments(size_t expected, size_t given) {
    if (given != expected) {
        throw Error("wrong number of arguments: the function takes " + backend::toChars(expected) +
                    ", not " + backend::toChars(given));
    }
}

std::vector<uint64_t> interpretWithin(std::span<const backend::Function* const> module,
                                      const backend::Function& function,
                                      std::span<const uint64_t> arguments, const Options& options) {
    if (function.isManaged())
        throw Error(kNeedsRuntime);
    checkArguments(function.parameters.size(), arguments.size());
    try {
        return backend::interpretAll(
            function, arguments,
            {.exitHandler = options.exitHandler, .exitData = options.exitData, .module = module});
    } catch (const backend::InterpreterError& error) {
        throw Error(error.what());
    }
}

} // namespace kalua::ir
