// A program linked to its imports, with its own memory, tables and globals.
#pragma once

#include "Program.h"

#include <deque>
#include <variant>

namespace wasm {

struct GlobalCell {
    GlobalType type;
    uint64_t* bits;
};

/// What can be imported and exported. It owns nothing.
using Extern = std::variant<std::monostate, const Callable*, Table*, LinearMemory*, GlobalCell>;

class Instance {
public:
    /// Gives `monostate` for an import that it does not know.
    using Resolver = std::function<Extern(const Import&)>;

    /// Throws a ModuleError if an import is missing or does not fit. The program and the imports
    /// must outlive the instance, and it must outlive all references to its functions.
    Instance(const Program& program, const Resolver& resolve);
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    /// Copies the active segments and runs the start function. After a Trap, what they have written
    /// to imported tables and memory stays.
    void initialize();

    const Module& module() const { return module_; }
    /// Null if there is none.
    LinearMemory* memory() const { return memory_; }
    Extern findExport(std::string_view name) const;

private:
    bool link(const Import& import, const Extern& found);
    uint64_t evaluate(const Constant& constant) const;

    const Module& module_;
    /// See Context.h.
    std::vector<uint64_t> context_;
    std::vector<Callable> functions_;
    std::vector<Table*> tables_;
    LinearMemory* memory_ = nullptr;
    std::vector<uint64_t*> globals_;
    Segments segments_;

    std::deque<Table> ownTables_;
    std::optional<LinearMemory> ownMemory_;
};

} // namespace wasm
