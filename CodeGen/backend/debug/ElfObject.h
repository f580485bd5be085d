// An ELF object that has no code of its own, and tells a debugger of code that is in memory.
#pragma once

#include "debug/Description.h"
#include "kalua/Target.h"

#include <span>

namespace kalua::backend {

/// The number by which ELF knows a processor.
constexpr uint16_t elfMachine(Target target) {
    return isX64(target) ? 62 : 183;
}

/// It has symbols, unwind tables and DWARF for functions that lie in `code`.
std::vector<uint8_t> writeElfObject(Target target, std::span<const uint8_t> code,
                                    std::span<const Description> functions);

} // namespace kalua::backend
