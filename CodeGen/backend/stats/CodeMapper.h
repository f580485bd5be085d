#pragma once

#include "Compile.h"

#include <map>

namespace kalua::backend {

/// Fills `CompileResult::map` as the stages of a compilation go by.
class CodeMapper {
public:
    CodeMapper(const Function& function, CompileResult& result)
        : function_(function), result_(result) {}

    /// Lists the IR as it is now.
    void addStage(std::string_view pass);
    void addEviction(Value value, Value instruction);
    int siteOf(Origin origin);

    AddressNumbers addresses;

private:
    uint32_t share(CodeMap::Row row);

    const Function& function_;
    CompileResult& result_;
    std::unordered_map<uint64_t, int> sites_;
    /// By kind and id: the latest form of each row.
    std::map<CodeMap::Row::Kind, std::vector<uint32_t>> latest_;
};

} // namespace kalua::backend
