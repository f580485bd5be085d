// A module as its file describes it. All is valid but the bodies of the functions, which are
// checked as they are translated.
#pragma once

#include "Opcodes.h"
#include "Types.h"

namespace wasm {

/// In the order of their codes.
enum class ExternKind : uint8_t { Function, Table, Memory, Global };

struct ConstantStep {
    Opcode opcode;
    /// The bits of a number, or an index.
    uint64_t immediate = 0;
};
/// An expression that instantiation evaluates.
using Constant = std::vector<ConstantStep>;

struct Import {
    std::string_view module;
    std::string_view name;
    ExternKind kind = ExternKind::Function;
    /// Among those of its kind.
    uint32_t index = 0;
    uint32_t offset = 0;
};

struct Export {
    ExternKind kind;
    uint32_t index;
};

struct Function {
    uint32_t type = 0;
    /// From the name section; may be empty.
    std::string_view name{};
    Reader body{};
    /// An export, a segment or a global names it, so `ref.func` may too.
    bool isReferenced = false;
    bool isExported = false;
};

struct Global {
    GlobalType type;
    /// Empty for an import.
    Constant initial{};

    bool isImported() const { return initial.empty(); }
};

enum class SegmentMode : uint8_t { Active, Passive, Declarative };

struct ElementSegment {
    SegmentMode mode = SegmentMode::Active;
    ValueType type = ValueType::FuncRef;
    uint32_t table = 0;
    Constant position{};
    std::vector<Constant> items{};
};

struct DataSegment {
    SegmentMode mode = SegmentMode::Active;
    Constant position{};
    std::span<const uint8_t> bytes{};
};

/// In each index space the imports come first.
struct Module {
    /// Throws a ModuleError. The result points into `file`.
    static Module decode(std::span<const uint8_t> file);

    const FunctionType& typeOf(uint32_t function) const { return types[functions[function].type]; }

    std::vector<FunctionType> types;
    std::vector<Import> imports;
    std::vector<Function> functions;
    uint32_t importedFunctions = 0;
    std::vector<TableType> tables;
    std::optional<Limits> memory;
    std::vector<Global> globals;
    std::map<std::string_view, Export> exports;
    std::optional<uint32_t> start;
    std::vector<ElementSegment> elements;
    std::optional<uint32_t> dataCount;
    std::vector<DataSegment> data;
    /// Whether a reference to a function has any way in or out: a table, a global or a signature.
    bool sharesReferences = false;
};

} // namespace wasm
