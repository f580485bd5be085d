// The instructions on what an instance stores: its memory, tables, globals and segments.
#pragma once

#include "Module.h"
#include "Operands.h"
#include "Traps.h"

namespace wasm {

class Storage {
public:
    Storage(const Module& module, ir::Builder& ir, Reader& reader, Operands& stack);

    /// False if the opcode is none of them.
    bool translate(Opcode opcode);

    /// The place of an element, after a check of the index.
    ir::Memory element(uint32_t table, ir::Value index, TrapKind outOfBounds);

private:
    bool loadOrStore(Opcode opcode);
    void requireMemory(uint32_t index) const;
    uint32_t dataIndex();
    ir::Value memoryBytes();
    ir::Value checkedAddress(ir::Value start, ir::Value bytes);
    void copyOrFillMemory(bool isCopy);
    void initMemory();

    ir::Memory global(uint32_t index);
    void getGlobal();
    void setGlobal();

    uint32_t tableIndex() { return in_.index(module_.tables.size(), "table"); }
    ir::Value tableSize(uint32_t table);
    void accessTable(Opcode opcode);
    void copyTable();
    void initTable();

    /// Pops the target, the source and the count, and passes them after `arguments`.
    void callOnRange(ir::Value helper, std::vector<ir::Value> arguments, TrapKind outOfBounds);

    const Module& module_;
    ir::Builder& ir_;
    Reader& in_;
    Operands& stack_;
    ir::Value memoryBase_;
};

} // namespace wasm
