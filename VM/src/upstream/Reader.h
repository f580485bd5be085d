// Upstream's bytecode as plain data. Its strings point into the bytes that were read.
#pragma once

#include "bytecode/Module.h"
#include "upstream/Format.h"

#include <optional>

namespace kalua::vm::upstream {

/// Thrown for bytes that cannot be loaded. It never leaves this layer.
struct Refusal {
    std::string reason;
};

[[noreturn]] void refuseAsMalformed(std::string_view what);

inline void require(bool holds, std::string_view otherwise) {
    if (!holds)
        refuseAsMalformed(otherwise);
}

/// The keys of a constructor, as indices of constants, and the values that are constants too.
struct TemplateField {
    uint32_t key;
    std::optional<uint32_t> value;
};
using Template = std::vector<TemplateField>;

struct SharedFunction {
    uint32_t index;
};
/// Its path is in the instruction too.
struct ImportedValue {};

using Constant = std::variant<std::monostate, bool, double, int64_t, bytecode::Vector,
                              std::string_view, Template, SharedFunction, ImportedValue>;

struct Variable {
    std::string_view name;
    uint32_t begin, end;
    uint8_t reg;
};

struct Prototype {
    std::string_view name;
    int32_t line = 0;
    uint8_t frameSize = 0;
    uint8_t parameterCount = 0;
    uint8_t upvalueCount = 0;
    bool isVararg = false;
    uint8_t flags = 0;

    std::vector<Word> code;
    std::vector<int32_t> lines; ///< one for each word, or none
    std::vector<Constant> constants;
    std::vector<uint32_t> children;
    std::vector<TypeHint> parameterHints;
    std::vector<Variable> variables;
    std::vector<std::string_view> upvalueNames;
};

struct Chunk {
    /// Each refers only to those before it.
    std::vector<Prototype> functions;
    uint32_t main = 0;
    uint8_t debugLevel = 0;
};

/// Checks the layout, and nothing about instructions. No count is believed before its items are
/// seen to fit in the bytes that are left.
Chunk readChunk(std::string_view bytes);

} // namespace kalua::vm::upstream
