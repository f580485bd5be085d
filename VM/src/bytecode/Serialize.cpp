// The bytes are a signature, the version, a checksum, and then the module's fields in the host's
// byte order. One description of those fields, `transfer`, serves both directions.
#include "bytecode/Serialize.h"

#include "bytecode/Builtins.h"

#include <cstring>

namespace kalua::vm::bytecode {
namespace {

/// Bindings take whatever starts below a tab for bytecode. Upstream no longer has a version 1.
constexpr std::string_view kSignature = "\x01Kalua";
/// Raise this when fields or the meaning of an instruction change.
constexpr uint64_t kRevision = 3;

constexpr uint64_t mix(uint64_t hash, uint64_t word) {
    return std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 29);
}

/// Follows the tables of opcodes and builtins by itself.
constexpr uint64_t kVersion = [] {
    uint64_t hash = mix(kRevision, sizeof(InstructionNote));
    const auto addName = [&](std::string_view name) {
        for (const char c : name)
            hash = mix(hash, static_cast<uint8_t>(c));
    };
    for (const OpcodeInfo& opcode : kOpcodes)
        addName(opcode.name);
    for (const BuiltinInfo& builtin : kBuiltins)
        addName(builtin.name);
    return hash;
}();

constexpr size_t kChecksumOffset = kSignature.size() + sizeof(kVersion);
constexpr size_t kHeaderSize = kChecksumOffset + sizeof(uint64_t);

uint64_t wordAt(std::string_view bytes, size_t offset) {
    uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof(word), offset);
    return word;
}

uint64_t checksumOf(std::string_view bytes) {
    uint64_t hash = mix(0, bytes.size());
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint64_t))
        hash = mix(hash, wordAt(bytes, offset));
    return hash;
}

struct Writer {
    static constexpr bool kReads = false;
    std::string bytes;

    void raw(const void* data, size_t size) { bytes.append(static_cast<const char*>(data), size); }
};

/// Gives zeros once the bytes have run out.
struct Reader {
    static constexpr bool kReads = true;
    std::string_view rest;
    bool ranOut = false;

    void raw(void* data, size_t size) {
        if (has(size))
            rest.remove_prefix(rest.copy(static_cast<char*>(data), size));
    }
    bool has(size_t size) {
        ranOut |= size > rest.size();
        return !ranOut;
    }
};

template <typename T>
constexpr bool kIsPlain = std::has_unique_object_representations_v<T> ||
                          std::is_same_v<T, double> || std::is_same_v<T, Vector>;

template <size_t kIndex = 0>
Constant constantOfKind(size_t index) {
    if constexpr (kIndex + 1 < std::variant_size_v<Constant>)
        if (index != kIndex)
            return constantOfKind<kIndex + 1>(index);
    return Constant(std::in_place_index<kIndex>);
}

/// `T` is const for a Writer.
template <typename Archive, typename T>
void transfer(Archive& archive, T& value) {
    using Bare = std::remove_const_t<T>;
    const auto fields = [&](auto&... field) { (transfer(archive, field), ...); };
    if constexpr (std::is_same_v<Bare, std::monostate>) {
        fields();
    } else if constexpr (kIsPlain<Bare>) {
        archive.raw(&value, sizeof(value));
    } else if constexpr (std::is_same_v<Bare, Constant>) {
        auto kind = static_cast<uint8_t>(value.index());
        fields(kind);
        if constexpr (Archive::kReads)
            value = constantOfKind(kind);
        std::visit(fields, value);
    } else if constexpr (std::is_same_v<Bare, TableTemplate>) {
        fields(value.keys, value.expectedFields, value.expectedItems, value.expectedPairs,
               value.nominalItems, value.nominalPairs);
    } else if constexpr (std::is_same_v<Bare, Local>) {
        fields(value.name, value.begin, value.end, value.reg, value.isCell);
    } else if constexpr (std::is_same_v<Bare, Function>) {
        fields(value.name, value.line, value.parameterCount, value.frameSize, value.isVararg,
               value.code, value.notes, value.heldWords, value.constants, value.fieldSites,
               value.importPaths, value.tableTemplates, value.children, value.captures,
               value.parameterHints, value.locals, value.upvalueNames);
    } else if constexpr (std::is_same_v<Bare, Module>) {
        fields(value.functions, value.debugLevel, value.usesExport, value.asksForNative);
    } else { // a string or a vector
        auto count = static_cast<uint32_t>(value.size());
        fields(count);
        if constexpr (Archive::kReads)
            value.resize(archive.has(count) ? count : 0);
        using Item = typename Bare::value_type;
        if constexpr (kIsPlain<Item>)
            archive.raw(value.data(), value.size() * sizeof(Item));
        else
            for (auto& item : value)
                fields(item);
    }
}

std::string refusal(std::string_view reason) {
    return std::string(": ").append(reason).append("; recompile the source with luau_compile");
}

} // namespace

std::string serialize(const Module& module) {
    Writer writer{std::string(kSignature)};
    transfer(writer, kVersion);
    writer.bytes.resize(kHeaderSize);
    transfer(writer, module);
    const uint64_t checksum = checksumOf(std::string_view(writer.bytes).substr(kHeaderSize));
    std::memcpy(&writer.bytes[kChecksumOffset], &checksum, sizeof(checksum));
    return std::move(writer.bytes);
}

std::string serializeError(std::string_view message) {
    return std::string(1, '\0').append(message);
}

std::variant<Module, std::string> deserialize(std::string_view bytes) {
    if (bytes.starts_with('\0'))
        return std::string(bytes.substr(1));
    if (!bytes.starts_with(kSignature))
        return refusal("not Kalua bytecode");
    if (bytes.size() >= kHeaderSize) {
        if (wordAt(bytes, kSignature.size()) != kVersion)
            return refusal("bytecode is from another version of Kalua");
        Reader reader{bytes.substr(kHeaderSize)};
        if (wordAt(bytes, kChecksumOffset) == checksumOf(reader.rest)) {
            Module module;
            transfer(reader, module);
            if (!reader.ranOut && reader.rest.empty())
                return module;
        }
    }
    return refusal("bytecode is truncated or damaged");
}

} // namespace kalua::vm::bytecode
