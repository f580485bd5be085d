// `ir::Function`.
#include "Compilation.h"
#include "api/Bodies.h"
#include "ir/Parser.h"
#include "passes/Pipeline.h"

namespace kalua::ir {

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
    return signature().parameters;
}

Type Function::result() const {
    return toPublic(body_->function->result);
}

Signature Function::signature() const {
    return toSignature(declarationOf(*body_->function));
}

Function Function::optimized(const Options& options) const {
    std::unique_ptr<backend::Function> copy = body_->function->clone();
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
    std::vector<backend::CompileResult> results;
    const backend::CompileResult& result =
        results.emplace_back(backend::compile(*function.clone(), toInternal(options)));
    if (!result.ok())
        throw Error(result.stats.skipped);
    if (!result.links.empty())
        throw Error("a function that refers to others is compiled with its module");
    const auto image = std::make_shared<Image>(
        Image{linkFor(std::move(results), options),
              std::make_shared<backend::Declarations>(1, declarationOf(function))});
    image->takeStatistics();
    if (!function.isManaged())
        image->install(options);
    return Code(std::make_shared<Code::Body>(image, 0));
}

uint64_t Function::interpret(std::span<const uint64_t> arguments, const Options& options) const {
    const std::vector<uint64_t> results = interpretWithin({}, *body_->function, arguments, options);
    return results.empty() ? 0 : results[0];
}

} // namespace kalua::ir
