#include "Instance.h"

#include "Context.h"

namespace wasm {
namespace {

uint64_t bitsOf(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

bool fits(uint64_t size, std::optional<uint32_t> maximum, const Limits& wanted) {
    return size >= wanted.minimum && (!wanted.maximum || (maximum && maximum <= wanted.maximum));
}

} // namespace

Instance::Instance(const Program& program, const Resolver& resolve)
    : module_(program.module()), context_(slot::count(module_)) {
    for (const Import& import : module_.imports) {
        const Extern found = resolve(import);
        if (!link(import, found)) {
            const bool isMissing = std::holds_alternative<std::monostate>(found);
            throw ModuleError(Fault::Unlinkable, import.offset,
                              "the import " + std::string(import.module) + '.' +
                                  std::string(import.name) +
                                  (isMissing ? " is unknown" : " has another type"));
        }
    }

    if (module_.memory && memory_ == nullptr)
        memory_ = &ownMemory_.emplace(*module_.memory);
    while (tables_.size() < module_.tables.size())
        tables_.push_back(&ownTables_.emplace_back(module_.tables[tables_.size()]));
    for (uint32_t index = 0; index < module_.functions.size(); ++index) {
        functions_.push_back({.code = program.code()[{index}].address(),
                              .typeId = module_.typeOf(index).id,
                              .context = context_.data(),
                              .memory = memory_ != nullptr ? memory_->base : nullptr,
                              .entry = program.entry(module_.functions[index].type)});
    }
    for (uint32_t index = globals_.size(); index < module_.globals.size(); ++index) {
        globals_.push_back(&context_[slot::global(module_, index)]);
        *globals_.back() = evaluate(module_.globals[index].initial);
    }
    for (const ElementSegment& segment : module_.elements) {
        std::vector<uint64_t>& items = segments_.elements.emplace_back();
        for (const Constant& item : segment.items)
            items.push_back(evaluate(item));
    }
    for (const DataSegment& segment : module_.data)
        segments_.data.push_back(segment.bytes);

    context_[slot::kStackLimit] = stackLimit();
    context_[slot::kMemory] = bitsOf(memory_);
    context_[slot::kSegments] = bitsOf(&segments_);
    context_[slot::kFunctions] = bitsOf(functions_.data());
    for (uint32_t index = 0; index < tables_.size(); ++index) {
        context_[slot::table(index)] = bitsOf(tables_[index]);
        context_[slot::fixedElements(index)] = bitsOf(tables_[index]->elements);
    }
}

bool Instance::link(const Import& import, const Extern& found) {
    switch (import.kind) {
    case ExternKind::Function:
        if (const auto* function = std::get_if<const Callable*>(&found)) {
            context_[slot::importedFunction(module_, import.index)] = bitsOf(*function);
            return (*function)->typeId == module_.typeOf(import.index).id;
        }
        break;
    case ExternKind::Table:
        if (const auto* pointer = std::get_if<Table*>(&found)) {
            const Table& table = *tables_.emplace_back(*pointer);
            const TableType& wanted = module_.tables[import.index];
            return table.type.element == wanted.element &&
                   fits(table.size, table.type.limits.maximum, wanted.limits);
        }
        break;
    case ExternKind::Memory:
        if (const auto* memory = std::get_if<LinearMemory*>(&found)) {
            memory_ = *memory;
            return module_.memory &&
                   fits(memory_->bytes >> kPageBits, memory_->maximum, *module_.memory);
        }
        break;
    case ExternKind::Global:
        if (const auto* global = std::get_if<GlobalCell>(&found)) {
            globals_.push_back(global->bits);
            context_[slot::global(module_, import.index)] = bitsOf(global->bits);
            return global->type == module_.globals[import.index].type;
        }
        break;
    }
    return false;
}

/// The upper half of a 32-bit result means nothing.
uint64_t Instance::evaluate(const Constant& constant) const {
    std::vector<uint64_t> stack;
    const auto combine = [&](auto operation) {
        stack.end()[-2] = operation(stack.end()[-2], stack.back());
        stack.pop_back();
    };
    for (const auto [opcode, immediate] : constant) {
        switch (opcode) {
        case Opcode::GlobalGet: stack.push_back(*globals_[immediate]); break;
        case Opcode::RefFunc: stack.push_back(bitsOf(&functions_[immediate])); break;
        case Opcode::I32Add:
        case Opcode::I64Add: combine(std::plus()); break;
        case Opcode::I32Sub:
        case Opcode::I64Sub: combine(std::minus()); break;
        case Opcode::I32Mul:
        case Opcode::I64Mul: combine(std::multiplies()); break;
        default: stack.push_back(immediate); break;
        }
    }
    return stack.back();
}

void Instance::initialize() {
    for (uint32_t index = 0; index < module_.elements.size(); ++index) {
        const ElementSegment& segment = module_.elements[index];
        if (segment.mode == SegmentMode::Active &&
            initTable(tables_[segment.table], &segments_, index, evaluate(segment.position), 0,
                      segment.items.size()) == 0)
            throw Trap(TrapKind::TableBounds, "element segment " + std::to_string(index));
        if (segment.mode != SegmentMode::Passive)
            dropElements(&segments_, index);
    }
    for (uint32_t index = 0; index < module_.data.size(); ++index) {
        const DataSegment& segment = module_.data[index];
        if (segment.mode == SegmentMode::Passive)
            continue;
        if (initMemory(memory_, &segments_, index, evaluate(segment.position), 0,
                       segment.bytes.size()) == 0)
            throw Trap(TrapKind::MemoryBounds, "data segment " + std::to_string(index));
        dropData(&segments_, index);
    }
    if (module_.start)
        run(functions_[*module_.start], nullptr);
}

Extern Instance::findExport(std::string_view name) const {
    const auto found = module_.exports.find(name);
    if (found == module_.exports.end())
        return {};
    const auto [kind, index] = found->second;
    switch (kind) {
    case ExternKind::Function: return &functions_[index];
    case ExternKind::Table: return tables_[index];
    case ExternKind::Memory: return memory_;
    case ExternKind::Global: return GlobalCell{module_.globals[index].type, globals_[index]};
    }
    return {};
}

} // namespace wasm
