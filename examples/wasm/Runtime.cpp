#include "Runtime.h"

#include <algorithm>
#include <system_error>

#include <sys/mman.h>

namespace wasm {
namespace {

/// A 32-bit index, a 32-bit offset, and a page for the width of the access.
constexpr size_t kReservation = (size_t{1} << 33) + (size_t{1} << kPageBits);
constexpr uint32_t kMostElements = 10'000'000;

template <class Item>
int32_t copyRange(std::span<Item> target, std::span<const Item> source, uint64_t to, uint64_t from,
                  uint64_t count) {
    if (to + count > target.size() || from + count > source.size())
        return 0;
    if (count > 0)
        std::memmove(&target[to], &source[from], count * sizeof(Item));
    return 1;
}

} // namespace

void enter(const Callable* function, uint64_t* values) {
    function->entry(function->context, function->memory, function->code, values);
}

LinearMemory::LinearMemory(const Limits& limits)
    : base(static_cast<uint8_t*>(mmap(nullptr, kReservation, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      maximum(limits.maximum) {
    if (base == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "cannot reserve 8 GB of addresses");
    if (growMemory(this, limits.minimum) < 0) {
        munmap(base, kReservation);
        throw std::runtime_error("cannot allocate the module's memory");
    }
}

LinearMemory::~LinearMemory() {
    munmap(base, kReservation);
}

Table::Table(const TableType& type) : type(type) {
    if (growTable(this, 0, type.limits.minimum) < 0)
        throw std::runtime_error("cannot allocate a table of " +
                                 std::to_string(type.limits.minimum) + " elements");
}

int32_t growMemory(LinearMemory* memory, uint32_t pages) {
    const uint64_t before = memory->bytes >> kPageBits;
    const uint64_t added = uint64_t{pages} << kPageBits;
    if (before + pages > memory->maximum.value_or(kMostPages))
        return -1;
    if (added > 0 && mprotect(memory->base + memory->bytes, added, PROT_READ | PROT_WRITE) != 0)
        return -1;
    memory->bytes += added;
    return static_cast<int32_t>(before);
}

int32_t growTable(Table* table, uint64_t value, uint32_t count) {
    const uint64_t before = table->size;
    if (before + count > std::min(table->type.limits.maximum.value_or(UINT32_MAX), kMostElements))
        return -1;
    try {
        table->storage.resize(before + count, value);
    } catch (const std::bad_alloc&) {
        return -1;
    }
    table->elements = table->storage.data();
    table->size += count;
    return static_cast<int32_t>(before);
}

int32_t initMemory(LinearMemory* memory, const Segments* segments, uint32_t segment, uint32_t to,
                   uint32_t from, uint32_t count) {
    return copyRange<uint8_t>(memory->content(), segments->data[segment], to, from, count);
}

int32_t initTable(Table* table, const Segments* segments, uint32_t segment, uint32_t to,
                  uint32_t from, uint32_t count) {
    return copyRange<uint64_t>(table->storage, segments->elements[segment], to, from, count);
}

int32_t copyTable(Table* target, const Table* source, uint32_t to, uint32_t from, uint32_t count) {
    return copyRange<uint64_t>(target->storage, source->storage, to, from, count);
}

int32_t fillTable(Table* table, uint32_t to, uint64_t value, uint32_t count) {
    if (uint64_t{to} + count > table->size)
        return 0;
    std::fill_n(table->elements + to, count, value);
    return 1;
}

void dropData(Segments* segments, uint32_t segment) {
    segments->data[segment] = {};
}

void dropElements(Segments* segments, uint32_t segment) {
    segments->elements[segment].clear();
}

} // namespace wasm
