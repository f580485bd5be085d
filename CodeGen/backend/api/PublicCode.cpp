// `ir::Code` and `ir::ModuleCode`.
#include "api/Bodies.h"
#include "reference/NativeCall.h"
#include "runtime/SharedCodeHeap.h"

#include <utility>

namespace kalua::ir {
namespace {

/// Only C functions can be called from C++.
const backend::Declaration& callable(const backend::Declaration& function) {
    if (function.convention == backend::Convention::Internal)
        throw Error("only generated code can call an internal function");
    return function;
}

backend::Type resultOf(const backend::Declaration& function) {
    return function.results.empty() ? backend::Type::Void : function.results[0];
}

/// As the textual IR has it; the result comes first in `types`.
std::string describe(std::span<const std::optional<Type>> types) {
    const auto nameOf = [](std::optional<Type> type) {
        return std::string(type ? name(toInternal(*type)) : "?");
    };
    std::string text;
    for (const std::optional<Type> type : types.subspan(1))
        text += (text.empty() ? "" : ", ") + nameOf(type);
    return '(' + text + ") -> " + nameOf(types[0]);
}

backend::Audience audienceOf(const Options& options) {
    return {options.describeToGdb, options.describeToPerf};
}

/// Takes the frames and the stretches out of the image.
std::vector<backend::Description> describeFunctions(Image& image, const Options& options) {
    std::vector<backend::Description> functions;
    for (size_t symbol = 0; symbol < image.linked.functions.size(); ++symbol) {
        const std::string& name = (*image.declarations)[symbol].name;
        backend::Description& function = functions.emplace_back(
            backend::Description{name, name, std::move(image.linked.frames[symbol])});
        function.files = {options.sourceFile.empty() ? name : options.sourceFile};
        // The prologue goes with the first line.
        for (const backend::Stretch& stretch :
             std::exchange(image.linked.functions[symbol].stretches, {}))
            if (stretch.origin.line != 0)
                function.addRow(function.rows.empty() ? 0 : stretch.offset,
                                {.line = stretch.origin.line});
    }
    return functions;
}

} // namespace

backend::LinkedCode linkFor(std::vector<backend::CompileResult> functions, const Options& options) {
    if (options.target == kHostTarget)
        for (backend::CompileResult& function : functions)
            audienceOf(options).leaveRoom(function.code, function.frames);
    return backend::link(std::move(functions), options.target);
}

void Image::install(const Options& options) {
    if (!backend::canRun(options.target, options.cpu)) {
        refusal = "the code is for another kind of processor or system";
    } else if (!linked.code.empty()) {
        installed = backend::installShared(
            linked.code, refusal,
            std::span(linked.frames).first(options.describeToUnwinder ? linked.frames.size() : 0));
        if (const backend::Audience audience = audienceOf(options); installed && audience)
            announcement =
                announce(audience, installed, describeFunctions(*this, options), refusal);
        if (!installed)
            throw Error(refusal);
        linked.code = std::vector<uint8_t>();
    }
    linked.frames = std::vector<backend::Frames>();
}

void Image::takeStatistics() {
    stats.functions.reserve(linked.functions.size());
    for (backend::CompileResult& function : linked.functions) {
        function.addTo(stats);
        stats.functions.push_back(std::move(function.stats));
    }
    stats.functionStatsFlags = FunctionStats_Enable;
}

std::optional<Trap> Image::trapAt(uintptr_t instruction) const noexcept {
    const uintptr_t offset = instruction - reinterpret_cast<uintptr_t>(installed.start());
    const std::optional<backend::LinkedCode::Trap> found =
        offset < installed.size() ? linked.trapAt(static_cast<uint32_t>(offset)) : std::nullopt;
    if (!found)
        return std::nullopt;
    return Trap{isModule ? Symbol{found->symbol} : Symbol(), found->site->line,
                found->site->isMemoryAccess, found->site->id};
}

Code::Body::Body(std::shared_ptr<const Image> whole, uint32_t number)
    : image(std::move(whole)), symbol(number) {
    if (image->isModule) {
        result().addTo(stats);
        stats.functionStatsFlags = FunctionStats_Enable;
        stats.functions.push_back(image->stats.functions[symbol]);
    }
}

Code::Code(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

void Code::checkPrototype(std::span<const std::optional<Type>> types) const {
    address();
    const backend::Declaration& function = callable(body_->declaration());
    std::vector<std::optional<Type>> own{toPublic(resultOf(function))};
    for (const backend::Type parameter : function.parameters)
        own.emplace_back(toPublic(parameter));
    // How a class is passed is for the caller to know.
    const bool isKnown = std::ranges::find(types, std::optional<Type>()) == types.end();
    if (!types.empty() && isKnown && !std::ranges::equal(types, own))
        throw Error("the function is " + describe(own) + ", not " + describe(types));
}

uintptr_t Code::address() const {
    const Image& image = *body_->image;
    const backend::Convention convention = body_->declaration().convention;
    if (convention == backend::Convention::Managed || convention == backend::Convention::Routine)
        throw Error(kNeedsRuntime);
    if (!image.installed)
        throw Error(image.refusal);
    return reinterpret_cast<uintptr_t>(image.installed.start()) +
           image.linked.offsets[body_->symbol];
}

std::optional<Trap> Code::trapAt(uintptr_t instruction) const noexcept {
    const std::optional<Trap> trap = body_->image->trapAt(instruction);
    return trap && body_->image->isModule && trap->function.id != body_->symbol ? std::nullopt
                                                                                : trap;
}

uint64_t Code::call(std::span<const uint64_t> arguments) const {
    const backend::Declaration& function = callable(body_->declaration());
    checkArguments(function.parameters.size(), arguments.size());
    if (arguments.size() > backend::kMostNativeArguments)
        throw Error("a function of more than 64 parameters must be called through `entry`");
    return backend::callNative(address(), function.parameters, arguments, resultOf(function));
}

const LoweringStats& Code::stats() const {
    return body_->image->isModule ? body_->stats : body_->image->stats;
}

std::map<std::string, uint64_t> Code::counters() const {
    return toMap(body_->result().counters);
}

std::span<const uint8_t> Code::instructions() const {
    const Image& image = *body_->image;
    const uint8_t* start = image.installed ? image.installed.start() : image.linked.code.data();
    return {start + image.linked.offsets[body_->symbol], body_->result().stats.asmSize};
}

const std::string& Code::irListing() const {
    return body_->result().irListing;
}

const std::string& Code::passListing() const {
    return body_->result().passListing;
}

const std::string& Code::assemblyListing() const {
    return body_->result().assemblyListing;
}

const CodeMap& Code::map() const {
    return body_->result().map;
}

ModuleCode::ModuleCode(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

Code ModuleCode::operator[](Symbol function) const {
    if (function.id >= body_->image.linked.functions.size())
        throw Error("the function is not one of this module's");
    return Code(std::make_shared<Code::Body>(std::shared_ptr<const Image>(body_, &body_->image),
                                             function.id));
}

std::optional<Trap> ModuleCode::trapAt(uintptr_t instruction) const noexcept {
    return body_->image.trapAt(instruction);
}

const LoweringStats& ModuleCode::stats() const {
    return body_->image.stats;
}

std::map<std::string, uint64_t> ModuleCode::counters() const {
    backend::Counters total;
    for (const backend::CompileResult& function : body_->image.linked.functions)
        total += function.counters;
    return toMap(total);
}

size_t ModuleCode::bytes() const {
    return body_->image.installed.size();
}

} // namespace kalua::ir
