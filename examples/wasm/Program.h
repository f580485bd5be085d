// A module with its machine code, which any number of instances may share.
#pragma once

#include "Traps.h"

namespace wasm {

class Program {
public:
    /// Decodes, validates and compiles. Throws a ModuleError.
    Program(std::vector<uint8_t> file, const ir::Options& options);

    const Module& module() const { return module_; }
    /// The module's functions by their indices, and then entries and bridges.
    const ir::ModuleCode& code() const { return code_; }
    /// Null if no function of that type can be called from outside.
    Callable::Entry* entry(uint32_t type) const;

private:
    ir::ModuleCode compile(const ir::Options& options);

    std::vector<uint8_t> file_;
    Module module_;
    std::vector<std::optional<ir::Symbol>> entries_;
    ir::ModuleCode code_;
    TrapScope traps_;
};

} // namespace wasm
