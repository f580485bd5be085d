// What the process has mapped and allocated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kalua::test {

struct Mapping {
    uintptr_t begin;
    uintptr_t end;
    bool isReadable;
    bool isWritable;
    bool isExecutable;
    /// Its pages can have no alias.
    bool isPrivate;
};

std::vector<Mapping> allMappings();
size_t pageSize();
/// Whether the page at that address takes memory.
bool isResident(uintptr_t page);
/// What `malloc` has given out and not got back.
size_t allocatedBytes();

} // namespace kalua::test
