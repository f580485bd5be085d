// A compiled chunk as plain data: what the bytecode compiler hands to the loader.
#pragma once

#include "bytecode/RegisterSets.h"

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace kalua::vm {

/// What annotations and builtins suggest a value is. A hint is never trusted without a check.
enum class TypeHint : uint8_t {
    Any,
    Boolean,
    Number,
    Integer,
    Vector,
    String,
    Table,
    Function,
    Buffer
};

struct Capture {
    bool fromUpvalue = false; ///< of the enclosing closure; otherwise from one of its registers
    bool isCell = false;
    uint16_t index = 0;

    auto operator<=>(const Capture&) const = default; // NOLINT(modernize-use-nullptr)
};

/// What tools and the JIT know about an instruction. The interpreter does not read it.
struct InstructionNote {
    int32_t line = 0;
    uint16_t column = 0;
    TypeHint result = TypeHint::Any; ///< of R[A] afterwards
    uint8_t loopDepth = 0;
    /// Where `heldWords` has the registers held on entry to it: those that are live, and all
    /// locals in scope. Every one of them is initialized, and the collector scans no others. An
    /// open list of values (kMultiple) is held only up to its start.
    uint32_t held = 0;
};

namespace bytecode {

/// The last lane is dropped unless vectors have four.
using Vector = std::array<float, 4>;
using Constant = std::variant<std::monostate, bool, double, int64_t, Vector, std::string>;

/// In these two, a name is the index of a string constant. Neither is ever shared between
/// instructions, since the loader makes a site of each.
struct ImportPath {
    uint32_t global = 0;
    int32_t member = -1;
};

struct TableTemplate {
    static constexpr size_t kMaxKeys = 64;
    static constexpr uint32_t kMaxSmallItems = 128;

    std::vector<uint32_t> keys;  ///< distinct, in source order
    uint32_t expectedFields = 0; ///< named fields in all, with those assigned soon after
    uint32_t expectedItems = 0;  ///< array items in all
    uint32_t expectedPairs = 0;  ///< `[key] = value` entries of other kinds
    /// What decides `#` once the table has holes; see objects/ArrayPart.cpp.
    uint32_t nominalItems = 0;
    uint32_t nominalPairs = 0;
};

struct Local {
    std::string name;            ///< empty if the bytecode has no names
    uint32_t begin = 0, end = 0; ///< the instructions where it is in scope
    uint16_t reg = 0;
    bool isCell = false;
};

struct Function {
    std::string name; ///< empty if it has none
    int32_t line = 0;
    uint8_t parameterCount = 0;
    bool isVararg = false;
    uint16_t frameSize = 0;

    std::vector<Instruction> code;
    std::vector<InstructionNote> notes; ///< one for each instruction
    std::vector<uint64_t> heldWords;
    std::vector<Constant> constants;
    std::vector<uint32_t> fieldSites;
    std::vector<ImportPath> importPaths;
    std::vector<TableTemplate> tableTemplates;
    std::vector<uint32_t> children; ///< indices into Module::functions
    std::vector<Capture> captures;
    std::vector<TypeHint> parameterHints;

    // Statistics name variables, so these are kept at every debug level.
    std::vector<Local> locals;
    std::vector<std::string> upvalueNames;

    [[nodiscard]] RegisterView heldAt(size_t index) const {
        return RegisterView({&heldWords[notes[index].held], RegisterView::wordsFor(frameSize)});
    }
};

struct Module {
    std::vector<Function> functions; ///< children before their parents; the main function is last
    uint8_t debugLevel = 1;
    bool usesExport = false;
    /// It has `--!native`, or a function with `@native`.
    bool asksForNative = false;
};

} // namespace bytecode
} // namespace kalua::vm
