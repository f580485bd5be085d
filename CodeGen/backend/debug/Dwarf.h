// Names, inlined calls and source lines as the sections of DWARF 4, with a unit for each function.
#pragma once

#include "debug/Description.h"
#include "support/Bytes.h"

#include <span>

namespace kalua::backend {

struct DwarfSections {
    Bytes abbreviations;
    Bytes info;
    Bytes lines;
    Bytes ranges;
};

/// `address` is that of the piece of code that the functions lie in.
DwarfSections writeDwarf(std::span<const Description> functions, uint64_t address);

} // namespace kalua::backend
