#include "Storage.h"

#include "Context.h"

#include <cstddef>

namespace wasm {
namespace {

using enum ValueType;
using ir::Access;

struct AccessRow {
    ValueType type;
    Access access;
    /// As a power of two.
    uint8_t width;
    bool isStore = false;
};

constexpr uint16_t kFirstAccess = 0x28;
/// In the order of their opcodes.
constexpr auto kAccesses = std::to_array<AccessRow>({
    {I32, Access::Full, 2},       // i32.load
    {I64, Access::Full, 3},       // i64.load
    {F32, Access::Full, 2},       // f32.load
    {F64, Access::Full, 3},       // f64.load
    {I32, Access::S8, 0},         // i32.load8_s
    {I32, Access::U8, 0},         // i32.load8_u
    {I32, Access::S16, 1},        // i32.load16_s
    {I32, Access::U16, 1},        // i32.load16_u
    {I64, Access::S8, 0},         // i64.load8_s
    {I64, Access::U8, 0},         // i64.load8_u
    {I64, Access::S16, 1},        // i64.load16_s
    {I64, Access::U16, 1},        // i64.load16_u
    {I64, Access::S32, 2},        // i64.load32_s
    {I64, Access::U32, 2},        // i64.load32_u
    {I32, Access::Full, 2, true}, // i32.store
    {I64, Access::Full, 3, true}, // i64.store
    {F32, Access::Full, 2, true}, // f32.store
    {F64, Access::Full, 3, true}, // f64.store
    {I32, Access::U8, 0, true},   // i32.store8
    {I32, Access::U16, 1, true},  // i32.store16
    {I64, Access::U8, 0, true},   // i64.store8
    {I64, Access::U16, 1, true},  // i64.store16
    {I64, Access::U32, 2, true},  // i64.store32
});

ir::Value widen(ir::Builder& ir, ir::Value value) {
    return ir.convert(ir::Conversion::ZeroExtend, ir::Type::I64, value);
}

/// A field of the object that a slot points to.
ir::Value loadField(ir::Builder& ir, ir::Type type, uint32_t slot, int32_t offset) {
    return ir.load(
        type, {.base = loadFixedSlot(ir, slot), .offset = offset, .aliasClass = alias::kRuntime});
}

bool isNumber(const Constant& constant) {
    return constant.size() == 1 && constant[0].opcode != Opcode::GlobalGet &&
           constant[0].opcode != Opcode::RefFunc;
}

} // namespace

Storage::Storage(const Module& module, ir::Builder& ir, Reader& reader, Operands& stack)
    : module_(module), ir_(ir), in_(reader), stack_(stack),
      memoryBase_(ir.pinned(kMemoryRegister)) {}

bool Storage::translate(Opcode opcode) {
    if (loadOrStore(opcode))
        return true;
    switch (opcode) {
    case Opcode::GlobalGet: getGlobal(); break;
    case Opcode::GlobalSet: setGlobal(); break;
    case Opcode::MemorySize: {
        requireMemory(in_.u32());
        const ir::Value pages =
            ir_.binary(ir::Binary::ShiftRight, memoryBytes(), ir_.i32(kPageBits));
        stack_.push(I32, ir_.convert(ir::Conversion::Truncate, ir::Type::I32, pages));
        break;
    }
    case Opcode::MemoryGrow:
        requireMemory(in_.u32());
        stack_.push(I32, ir_.call(ir::Type::I32, ir_.pointer(growMemory),
                                  {loadFixedSlot(ir_, slot::kMemory), stack_.pop(I32)}));
        break;
    case Opcode::MemoryCopy: copyOrFillMemory(true); break;
    case Opcode::MemoryFill: copyOrFillMemory(false); break;
    case Opcode::MemoryInit: initMemory(); break;
    case Opcode::DataDrop:
        ir_.call(ir::Type::Void, ir_.pointer(dropData),
                 {loadFixedSlot(ir_, slot::kSegments), ir_.i32(dataIndex())});
        break;
    case Opcode::TableGet:
    case Opcode::TableSet:
    case Opcode::TableSize:
    case Opcode::TableGrow:
    case Opcode::TableFill: accessTable(opcode); break;
    case Opcode::TableCopy: copyTable(); break;
    case Opcode::TableInit: initTable(); break;
    case Opcode::ElemDrop:
        ir_.call(ir::Type::Void, ir_.pointer(dropElements),
                 {loadFixedSlot(ir_, slot::kSegments),
                  ir_.i32(in_.index(module_.elements.size(), "element segment"))});
        break;
    default: return false;
    }
    return true;
}

bool Storage::loadOrStore(Opcode opcode) {
    const size_t index = static_cast<size_t>(opcode) - kFirstAccess;
    if (index >= kAccesses.size())
        return false;
    const AccessRow& row = kAccesses[index];

    constexpr uint32_t kNamesMemory = 0x40;
    const uint32_t flags = in_.u32();
    if (flags >= 2 * kNamesMemory)
        in_.fail(Fault::Malformed, "the flags of a memory access are unknown");
    requireMemory((flags & kNamesMemory) != 0 ? in_.u32() : 0);
    const uint64_t offset = in_.u64();
    in_.require((flags & ~kNamesMemory) <= row.width, "the alignment is above the access's width");
    in_.require(offset <= UINT32_MAX, "the offset has more than 32 bits");

    const ir::Value stored = row.isStore ? stack_.pop(row.type) : ir::Value();
    const bool isNear = offset <= INT32_MAX;
    const ir::Memory place{.base = isNear ? memoryBase_ : ir_.add(memoryBase_, ir_.i64(offset)),
                           .index = stack_.pop(I32),
                           .offset = isNear ? static_cast<int32_t>(offset) : 0,
                           .access = row.access,
                           .aliasClass = alias::kMemory,
                           .mayTrap = true};
    if (row.isStore)
        ir_.store(place, stored);
    else
        stack_.push(row.type, ir_.load(machineType(row.type), place));
    return true;
}

void Storage::requireMemory(uint32_t index) const {
    if (index != 0 || !module_.memory)
        in_.unknown("memory", index);
}

uint32_t Storage::dataIndex() {
    if (!module_.dataCount && !module_.data.empty())
        in_.fail(Fault::Malformed, "the section that counts data segments is missing");
    return in_.index(module_.data.size(), "data segment");
}

ir::Value Storage::memoryBytes() {
    return loadField(ir_, ir::Type::I64, slot::kMemory, offsetof(LinearMemory, bytes));
}

/// Guard pages will not do for a range: nothing may be written unless all of it is in bounds.
ir::Value Storage::checkedAddress(ir::Value start, ir::Value bytes) {
    const ir::Value offset = widen(ir_, start);
    const ir::Value end = ir_.add(offset, bytes);
    ir_.trapUnless(ir_.compare(ir::Condition::BelowEqual, end, memoryBytes()),
                   idOf(TrapKind::MemoryBounds));
    return ir_.add(memoryBase_, offset);
}

void Storage::copyOrFillMemory(bool isCopy) {
    requireMemory(in_.u32());
    if (isCopy)
        requireMemory(in_.u32());
    const ir::Value bytes = widen(ir_, stack_.pop(I32));
    const ir::Value source = stack_.pop(I32);
    const ir::Value to = checkedAddress(stack_.pop(I32), bytes);
    if (isCopy)
        ir_.copyMemory(to, checkedAddress(source, bytes), bytes, alias::kMemory);
    else
        ir_.fillMemory(to, source, bytes, alias::kMemory);
}

void Storage::initMemory() {
    const uint32_t segment = dataIndex();
    requireMemory(in_.u32());
    callOnRange(
        ir_.pointer(wasm::initMemory),
        {loadFixedSlot(ir_, slot::kMemory), loadFixedSlot(ir_, slot::kSegments), ir_.i32(segment)},
        TrapKind::MemoryBounds);
}

ir::Memory Storage::global(uint32_t index) {
    const uint32_t slot = slot::global(module_, index);
    ir::Memory place = slotAt(ir_, slot, alias::kGlobals);
    if (module_.globals[index].isImported())
        place = {.base = loadFixedSlot(ir_, slot), .aliasClass = alias::kGlobals};
    place.isImmutable = !module_.globals[index].type.isMutable;
    return place;
}

void Storage::getGlobal() {
    const uint32_t index = in_.index(module_.globals.size(), "global");
    const auto& [type, initial] = module_.globals[index];
    stack_.push(type.value, !type.isMutable && isNumber(initial)
                                ? constantOf(ir_, type.value, initial[0].immediate)
                                : ir_.load(machineType(type.value), global(index)));
}

void Storage::setGlobal() {
    const uint32_t index = in_.index(module_.globals.size(), "global");
    const GlobalType type = module_.globals[index].type;
    in_.require(type.isMutable, "the global is not mutable");
    const ir::Value value = stack_.pop(type.value);
    ir_.store(global(index), value);
}

ir::Value Storage::tableSize(uint32_t table) {
    const TableType& type = module_.tables[table];
    return type.canGrow() ? loadField(ir_, ir::Type::I32, slot::table(table), offsetof(Table, size))
                          : ir_.i32(type.limits.minimum);
}

ir::Memory Storage::element(uint32_t table, ir::Value index, TrapKind outOfBounds) {
    ir_.trapUnless(ir_.compare(ir::Condition::Below, index, tableSize(table)), idOf(outOfBounds));
    const ir::Value elements =
        module_.tables[table].canGrow()
            ? loadField(ir_, ir::Type::I64, slot::table(table), offsetof(Table, elements))
            : loadFixedSlot(ir_, slot::fixedElements(table));
    return {.base = elements, .index = index, .stride = 8, .aliasClass = alias::kElements};
}

void Storage::accessTable(Opcode opcode) {
    const uint32_t table = tableIndex();
    const ValueType type = module_.tables[table].element;
    if (opcode == Opcode::TableSize) {
        stack_.push(I32, tableSize(table));
    } else if (opcode == Opcode::TableGet) {
        const ir::Memory place = element(table, stack_.pop(I32), TrapKind::TableBounds);
        stack_.push(type, ir_.load(ir::Type::I64, place));
    } else if (opcode == Opcode::TableSet) {
        const ir::Value value = stack_.pop(type);
        ir_.store(element(table, stack_.pop(I32), TrapKind::TableBounds), value);
    } else {
        const ir::Value count = stack_.pop(I32);
        const ir::Value value = stack_.pop(type);
        const ir::Value object = loadFixedSlot(ir_, slot::table(table));
        if (opcode == Opcode::TableGrow) {
            stack_.push(I32,
                        ir_.call(ir::Type::I32, ir_.pointer(growTable), {object, value, count}));
        } else {
            ir_.trapUnless(ir_.call(ir::Type::I32, ir_.pointer(fillTable),
                                    {object, stack_.pop(I32), value, count}),
                           idOf(TrapKind::TableBounds));
        }
    }
}

void Storage::copyTable() {
    const uint32_t target = tableIndex();
    const uint32_t source = tableIndex();
    in_.require(module_.tables[target].element == module_.tables[source].element,
                "the tables differ in type");
    callOnRange(ir_.pointer(wasm::copyTable),
                {loadFixedSlot(ir_, slot::table(target)), loadFixedSlot(ir_, slot::table(source))},
                TrapKind::TableBounds);
}

void Storage::initTable() {
    const uint32_t segment = in_.index(module_.elements.size(), "element segment");
    const uint32_t table = tableIndex();
    in_.require(module_.tables[table].element == module_.elements[segment].type,
                "a segment and its table differ in type");
    callOnRange(ir_.pointer(wasm::initTable),
                {loadFixedSlot(ir_, slot::table(table)), loadFixedSlot(ir_, slot::kSegments),
                 ir_.i32(segment)},
                TrapKind::TableBounds);
}

void Storage::callOnRange(ir::Value helper, std::vector<ir::Value> arguments,
                          TrapKind outOfBounds) {
    const ir::Value count = stack_.pop(I32);
    const ir::Value from = stack_.pop(I32);
    arguments.insert(arguments.end(), {stack_.pop(I32), from, count});
    ir_.trapUnless(ir_.call(ir::Type::I32, helper, arguments), idOf(outOfBounds));
}

} // namespace wasm
