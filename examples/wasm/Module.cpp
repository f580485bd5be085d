// Decodes and validates the sections of a module.
#include "Module.h"

#include <algorithm>

namespace wasm {
namespace {

constexpr uint32_t kMagic = 0x6d736100;
/// The backend's limit on parameters, and on results.
constexpr size_t kMostValues = 1000;

class Decoder {
public:
    Module decode(Reader file) {
        if (file.rest().size() < sizeof kMagic || file.fixed<uint32_t>() != kMagic)
            file.fail(Fault::Malformed, "this is not a WebAssembly binary");
        file.mark();
        if (file.fixed<uint32_t>() != 1)
            file.fail(Fault::Malformed, "the version is not 1");
        sections(file);
        file.mark();
        if (bodies_ != module_.functions.size() - module_.importedFunctions)
            file.fail(Fault::Malformed, "functions and bodies differ in number");
        if (module_.dataCount.value_or(module_.data.size()) != module_.data.size())
            file.fail(Fault::Malformed, "the count of data segments is wrong");
        return std::move(module_);
    }

private:
    struct Section {
        uint8_t id;
        void (Decoder::*entry)();
        bool isList = true;
    };

    void sections(Reader& file) {
        static constexpr auto kInOrder = std::to_array<Section>({
            {1, &Decoder::type},
            {2, &Decoder::importEntry},
            {3, &Decoder::function},
            {4, &Decoder::table},
            {5, &Decoder::memory},
            {13, &Decoder::tag},
            {6, &Decoder::global},
            {7, &Decoder::exportEntry},
            {8, &Decoder::start, false},
            {9, &Decoder::elementSegment},
            {12, &Decoder::dataCount, false},
            {10, &Decoder::body},
            {11, &Decoder::dataSegment},
        });
        const Section* section = kInOrder.begin();
        while (!file.isAtEnd()) {
            file.mark();
            const uint8_t id = file.byte();
            in_ = file.take(file.u32());
            if (id == 0) {
                if (in_.name() == "name")
                    names();
                continue;
            }
            section = std::ranges::find(section, kInOrder.end(), id, &Section::id);
            if (section == kInOrder.end())
                file.fail(Fault::Malformed, "a section is unknown, repeated or out of order");
            for (uint32_t left = section->isList ? in_.u32() : 1; left > 0; --left) {
                in_.mark();
                (this->*section->entry)();
            }
            in_.mark();
            if (!in_.isAtEnd())
                in_.fail(Fault::Malformed, "a section is longer than its content");
            ++section;
        }
    }

    std::vector<ValueType> valueTypes() {
        std::vector<ValueType> types;
        for (uint32_t left = in_.u32(); left > 0; --left) {
            types.push_back(readValueType(in_));
            module_.sharesReferences |= types.back() == ValueType::FuncRef;
        }
        if (types.size() > kMostValues)
            in_.fail(Fault::Unsupported, "more than 1000 parameters or results");
        return types;
    }

    void type() {
        const uint8_t form = in_.byte();
        if (form == 0x4e || form == 0x4f || form == 0x50 || form == 0x5e || form == 0x5f)
            in_.fail(Fault::Unsupported, "garbage collection");
        if (form != 0x60)
            in_.fail(Fault::Malformed, "expected the type of a function");
        std::vector<ValueType> parameters = valueTypes();
        module_.types.emplace_back(std::move(parameters), valueTypes());
    }

    ExternKind externKind() {
        const uint8_t code = in_.byte();
        if (code == 4)
            tag();
        if (code > 4)
            in_.fail(Fault::Malformed, "the kind of an import or export is unknown");
        return static_cast<ExternKind>(code);
    }

    size_t countOf(ExternKind kind) const {
        switch (kind) {
        case ExternKind::Function: return module_.functions.size();
        case ExternKind::Table: return module_.tables.size();
        case ExternKind::Memory: return module_.memory ? 1 : 0;
        case ExternKind::Global: return module_.globals.size();
        }
        return 0;
    }

    void share(ExternKind kind, uint32_t index) {
        module_.sharesReferences |=
            kind == ExternKind::Table ||
            (kind == ExternKind::Global && module_.globals[index].type.value == ValueType::FuncRef);
    }

    void importEntry() {
        Import entry{.module = in_.name(), .name = in_.name(), .kind = externKind()};
        entry.index = countOf(entry.kind);
        entry.offset = in_.markedOffset();
        switch (entry.kind) {
        case ExternKind::Function: function(); break;
        case ExternKind::Table: table(); break;
        case ExternKind::Memory: memory(); break;
        case ExternKind::Global: module_.globals.push_back({globalType()}); break;
        }
        module_.importedFunctions = module_.functions.size();
        module_.imports.push_back(entry);
        share(entry.kind, entry.index);
    }

    void exportEntry() {
        const std::string_view name = in_.name();
        const ExternKind kind = externKind();
        const uint32_t index = in_.index(countOf(kind), "item to export with the index");
        in_.require(module_.exports.try_emplace(name, Export{kind, index}).second,
                    "two exports have the same name");
        if (kind == ExternKind::Function)
            module_.functions[index].isReferenced = module_.functions[index].isExported = true;
        share(kind, index);
    }

    Limits limits(uint32_t most) {
        const uint8_t flags = in_.byte();
        if (flags > 7)
            in_.fail(Fault::Malformed, "the flags of limits are unknown");
        if (flags > 1)
            in_.fail(Fault::Unsupported, flags > 3 ? "64-bit addresses" : "threads");
        const uint64_t minimum = in_.u64();
        const uint64_t maximum = flags == 1 ? in_.u64() : most;
        in_.require(minimum <= most && maximum <= most, "a limit is too large");
        in_.require(minimum <= maximum, "the minimum is above the maximum");
        return {static_cast<uint32_t>(minimum),
                flags == 1 ? std::optional<uint32_t>(maximum) : std::nullopt};
    }

    void function() { module_.functions.push_back({in_.index(module_.types.size(), "type")}); }

    void table() {
        if (in_.peek() == 0x40)
            in_.fail(Fault::Unsupported, "typed references");
        module_.tables.push_back({readReferenceType(in_), limits(UINT32_MAX)});
    }

    void memory() {
        if (module_.memory)
            in_.fail(Fault::Unsupported, "multiple memories");
        module_.memory = limits(kMostPages);
    }

    void tag() { in_.fail(Fault::Unsupported, "exceptions"); }

    GlobalType globalType() {
        const ValueType type = readValueType(in_);
        const uint8_t mutability = in_.byte();
        if (mutability > 1)
            in_.fail(Fault::Malformed, "a global is neither constant nor mutable");
        return {type, mutability == 1};
    }

    void global() {
        const GlobalType type = globalType();
        module_.globals.push_back({type, constant(type.value)});
    }

    void start() {
        const uint32_t function = in_.index(module_.functions.size(), "function");
        const FunctionType& type = module_.typeOf(function);
        in_.require(type.parameters.empty() && type.results.empty(),
                    "the start function has parameters or results");
        module_.start = function;
    }

    ConstantStep functionReference() {
        const uint32_t function = in_.index(module_.functions.size(), "function");
        module_.functions[function].isReferenced = true;
        return {Opcode::RefFunc, function};
    }

    Constant constant(ValueType expected) {
        using enum ValueType;
        Constant steps;
        std::vector<ValueType> stack;
        for (Opcode opcode{}; (opcode = Opcode{in_.byte()}) != Opcode::End;) {
            const auto push = [&](ValueType type, uint64_t immediate = 0) {
                stack.push_back(type);
                steps.push_back({opcode, immediate});
            };
            const auto combine = [&](ValueType type) {
                in_.require(stack.size() >= 2 && stack.back() == type && stack.end()[-2] == type,
                            "an operand in a constant has the wrong type");
                stack.resize(stack.size() - 2);
                push(type);
            };
            switch (opcode) {
            case Opcode::I32Const: push(I32, in_.signedNumber(32) & UINT32_MAX); break;
            case Opcode::I64Const: push(I64, in_.signedNumber(64)); break;
            case Opcode::F32Const: push(F32, in_.fixed<uint32_t>()); break;
            case Opcode::F64Const: push(F64, in_.fixed<uint64_t>()); break;
            case Opcode::RefNull: push(readHeapType(in_)); break;
            case Opcode::RefFunc: push(FuncRef, functionReference().immediate); break;
            case Opcode::GlobalGet: {
                const uint32_t index = in_.index(module_.globals.size(), "global");
                const GlobalType type = module_.globals[index].type;
                in_.require(!type.isMutable, "a constant reads a mutable global");
                push(type.value, index);
                break;
            }
            case Opcode::I32Add:
            case Opcode::I32Sub:
            case Opcode::I32Mul: combine(I32); break;
            case Opcode::I64Add:
            case Opcode::I64Sub:
            case Opcode::I64Mul: combine(I64); break;
            default:
                in_.require(!isSupported(opcode), "an instruction is not constant");
                refuse(opcode, in_);
            }
        }
        in_.require(stack.size() == 1 && stack[0] == expected, "a constant has the wrong type");
        return steps;
    }

    void elementSegment() {
        const uint32_t flags = in_.u32();
        if (flags > 7)
            in_.fail(Fault::Malformed, "the flags of an element segment are unknown");
        const bool isActive = (flags & 1) == 0;
        const bool hasTableOrIsDeclarative = (flags & 2) != 0;
        const bool hasExpressions = (flags & 4) != 0;

        ElementSegment segment;
        if (isActive) {
            segment.table = hasTableOrIsDeclarative ? in_.u32() : 0;
            if (segment.table >= module_.tables.size())
                in_.unknown("table", segment.table);
            segment.position = constant(ValueType::I32);
        } else {
            segment.mode =
                hasTableOrIsDeclarative ? SegmentMode::Declarative : SegmentMode::Passive;
        }
        if (!isActive || hasTableOrIsDeclarative) {
            if (hasExpressions)
                segment.type = readReferenceType(in_);
            else if (in_.byte() != 0)
                in_.fail(Fault::Malformed, "the kind of an element segment is unknown");
        }
        for (uint32_t left = in_.u32(); left > 0; --left) {
            segment.items.push_back(hasExpressions ? constant(segment.type)
                                                   : Constant{functionReference()});
        }
        in_.require(!isActive || segment.type == module_.tables[segment.table].element,
                    "a segment and its table differ in type");
        module_.elements.push_back(std::move(segment));
    }

    void dataCount() { module_.dataCount = in_.u32(); }

    void body() {
        const size_t index = module_.importedFunctions + bodies_++;
        if (index >= module_.functions.size())
            in_.fail(Fault::Malformed, "functions and bodies differ in number");
        module_.functions[index].body = in_.take(in_.u32());
    }

    void dataSegment() {
        const uint32_t flags = in_.u32();
        if (flags > 2)
            in_.fail(Fault::Malformed, "the flags of a data segment are unknown");
        DataSegment segment{flags == 1 ? SegmentMode::Passive : SegmentMode::Active};
        if (segment.mode == SegmentMode::Active) {
            const uint32_t memory = flags == 2 ? in_.u32() : 0;
            if (memory >= countOf(ExternKind::Memory))
                in_.unknown("memory", memory);
            segment.position = constant(ValueType::I32);
        }
        segment.bytes = in_.take(in_.u32()).rest();
        module_.data.push_back(std::move(segment));
    }

    void names() try {
        constexpr uint8_t kFunctionNames = 1;
        while (!in_.isAtEnd()) {
            const uint8_t id = in_.byte();
            Reader part = in_.take(in_.u32());
            for (uint32_t left = id == kFunctionNames ? part.u32() : 0; left > 0; --left) {
                const uint32_t function = part.index(module_.functions.size(), "function");
                module_.functions[function].name = part.name();
            }
        }
    } catch (const ModuleError&) {
        // A fault in a custom section must not reject the module. The names so far stay.
    }

    Module module_;
    /// The current section.
    Reader in_;
    size_t bodies_ = 0;
};

} // namespace

Module Module::decode(std::span<const uint8_t> file) {
    if (file.size() > INT32_MAX)
        throw ModuleError(Fault::Unsupported, 0, "a file of 2 GB or more");
    return Decoder().decode(Reader(file));
}

} // namespace wasm
