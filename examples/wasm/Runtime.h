// The objects that generated code reads and writes, and the functions that it calls.
#pragma once

#include "Module.h"

namespace wasm {

/// A function of an instance or of the host. A `funcref` points to one.
struct Callable {
    /// `values` has the bits of the arguments, and gets those of the results.
    using Entry = void(void* context, uint8_t* memory, uintptr_t code, uint64_t* values);

    /// Of an Internal function, which only code with the same context may call directly.
    uintptr_t code = 0;
    uint32_t typeId = 0;
    void* context = nullptr;
    uint8_t* memory = nullptr;
    Entry* entry = nullptr;
};

/// Calls from C, within `run`.
void enter(const Callable* function, uint64_t* values);

/// Never moves: it reserves all that an index and an offset can reach, so what is out of bounds
/// faults.
struct LinearMemory {
    explicit LinearMemory(const Limits& limits);
    ~LinearMemory();
    LinearMemory(const LinearMemory&) = delete;
    LinearMemory& operator=(const LinearMemory&) = delete;

    std::span<uint8_t> content() const { return {base, bytes}; }

    uint8_t* base;
    uint64_t bytes = 0;
    std::optional<uint32_t> maximum;
};

struct Table {
    explicit Table(const TableType& type);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;

    /// These two mirror `storage`, whose layout generated code cannot know.
    uint64_t* elements = nullptr;
    uint32_t size = 0;
    TableType type;
    std::vector<uint64_t> storage;
};

/// What is left of an instance's segments. Dropping one empties it.
struct Segments {
    std::vector<std::span<const uint8_t>> data;
    std::vector<std::vector<uint64_t>> elements;
};

// These give the old size, or -1.
int32_t growMemory(LinearMemory* memory, uint32_t pages);
int32_t growTable(Table* table, uint64_t value, uint32_t count);

// These give 0 if a range is out of bounds. The caller traps, so that the trap has a place.
int32_t initMemory(LinearMemory* memory, const Segments* segments, uint32_t segment, uint32_t to,
                   uint32_t from, uint32_t count);
int32_t initTable(Table* table, const Segments* segments, uint32_t segment, uint32_t to,
                  uint32_t from, uint32_t count);
int32_t copyTable(Table* target, const Table* source, uint32_t to, uint32_t from, uint32_t count);
int32_t fillTable(Table* table, uint32_t to, uint64_t value, uint32_t count);

void dropData(Segments* segments, uint32_t segment);
void dropElements(Segments* segments, uint32_t segment);

} // namespace wasm
