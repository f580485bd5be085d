#include "HostOptions.h"

#include "bytecode/Serialize.h"

#include <algorithm>

namespace kalua::vm {
namespace {

std::vector<std::string> namesIn(const char* const* list) {
    std::vector<std::string> names;
    for (; list && *list; ++list)
        names.emplace_back(*list);
    return names;
}

CompileOptions optionsOf(const lua_CompileOptions& host) {
    CompileOptions options{host.optimizationLevel, host.debugLevel, host.coverageLevel,
                           namesIn(host.mutableGlobals), namesIn(host.disabledBuiltins)};
    if (host.vectorCtor && host.vectorLib)
        options.vectorConstructor.append(host.vectorLib).append(".");
    if (host.vectorCtor)
        options.vectorConstructor.append(host.vectorCtor);
    if (host.vectorType)
        options.vectorType = host.vectorType;
    if (host.libraryMemberConstantCb)
        options.memberConstant = [ask = host.libraryMemberConstantCb,
                                  libraries = namesIn(host.librariesWithKnownMembers)](
                                     std::string_view library, std::string_view member) {
            PromisedConstant value;
            if (const auto known = std::ranges::find(libraries, library); known != libraries.end())
                ask(known->c_str(), std::string(member).c_str(),
                    reinterpret_cast<lua_CompileConstant*>(&value));
            return value;
        };
    return options;
}

} // namespace

CompileResult compileForHost(std::string_view source, const lua_CompileOptions* options) {
    return compile(source, options ? optionsOf(*options) : CompileOptions{});
}

std::string bytesOf(const CompileResult& result) {
    if (const auto* error = std::get_if<CompileError>(&result))
        return bytecode::serializeError(std::string(":")
                                            .append(std::to_string(error->line))
                                            .append(": ")
                                            .append(error->message));
    return bytecode::serialize(std::get<bytecode::Module>(result));
}

} // namespace kalua::vm
