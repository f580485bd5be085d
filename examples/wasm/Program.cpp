#include "Program.h"

#include "Bridges.h"
#include "Context.h"
#include "Translator.h"

namespace wasm {
namespace {

std::string numbered(const char* what, size_t index) {
    return what + ('[' + std::to_string(index) + ']');
}

bool isCalledFromOutside(const Module& module, uint32_t index) {
    const Function& function = module.functions[index];
    return function.isExported || module.start == index ||
           (function.isReferenced && module.sharesReferences);
}

} // namespace

Program::Program(std::vector<uint8_t> file, const ir::Options& options)
    : file_(std::move(file)), module_(Module::decode(file_)), entries_(module_.types.size()),
      code_(compile(options)), traps_(code_) {}

ir::ModuleCode Program::compile(const ir::Options& options) {
    ir::Module unit(kPinnedRegisters);
    const uint32_t functionCount = module_.functions.size();
    for (uint32_t index = 0; index < functionCount; ++index) {
        const std::string_view name = module_.functions[index].name;
        unit.declare(name.empty() ? numbered("function", index) : std::string(name),
                     module_.typeOf(index).signature);
    }

    // The type of each symbol after the module's own functions.
    std::vector<uint32_t> extraTypes;
    std::vector<ir::Symbol> bridges;
    for (uint32_t type = 0; module_.sharesReferences && type < module_.types.size(); ++type) {
        bridges.push_back(unit.declare(numbered("bridge", type), module_.types[type].signature));
        extraTypes.push_back(type);
    }
    for (uint32_t index = 0; index < functionCount; ++index) {
        const uint32_t type = module_.functions[index].type;
        if (isCalledFromOutside(module_, index) && !entries_[type]) {
            entries_[type] = unit.declare(numbered("entry", type), entrySignature());
            extraTypes.push_back(type);
        }
    }

    return unit.compile(options, [&](ir::Symbol symbol, ir::Builder& ir) {
        const uint32_t index = symbol.id;
        if (index < module_.importedFunctions)
            return buildBridge(ir, module_.typeOf(index), slot::importedFunction(module_, index));
        if (index < functionCount)
            return translateFunction(module_, index, bridges, ir);
        const FunctionType& type = module_.types[extraTypes[index - functionCount]];
        if (index < functionCount + bridges.size())
            return buildBridge(ir, type, slot::kForeignCallee);
        buildEntry(ir, type);
    });
}

Callable::Entry* Program::entry(uint32_t type) const {
    const std::optional<ir::Symbol> symbol = entries_[type];
    return symbol ? code_[*symbol].entry<Callable::Entry>() : nullptr;
}

} // namespace wasm
