// GDB's JIT interface from the other side, declared as its manual has it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kalua::test {

struct GdbEntry {
    GdbEntry* next;
    GdbEntry* previous;
    const char* object;
    uint64_t size;
};

struct GdbList {
    uint32_t version;
    uint32_t action;
    GdbEntry* subject;
    GdbEntry* first;
};

extern "C" GdbList __jit_debug_descriptor;

/// The newest first.
inline std::vector<std::string_view> objectsForGdb() {
    std::vector<std::string_view> objects;
    for (const GdbEntry* entry = __jit_debug_descriptor.first; entry != nullptr;
         entry = entry->next)
        objects.emplace_back(entry->object, entry->size);
    return objects;
}

} // namespace kalua::test
