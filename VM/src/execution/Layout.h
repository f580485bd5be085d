// Where things lie in the VM's structures, for tools/debugger/kalua_gdb.py. That script walks the
// stack from outside, in a program that may have no debug information, and may be only a core file.
// It finds the table by its symbol, and has no offset of its own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kalua::vm {

/// A table of these ends with an empty name. It holds no pointer, so it costs nothing to load.
struct LayoutRow {
    char name[40];
    /// A constant, or the offset of a field.
    int64_t value;
    /// The size of that field.
    int64_t size = 0;
};

#define KALUA_FIELD(Type, member)                                                                  \
    { #Type "." #member, offsetof(Type, member), sizeof(decltype(Type::member)) }
#define KALUA_SIZE(Type)                                                                           \
    { #Type, sizeof(Type) }

/// Uses a table, since a linker leaves out what nothing does.
inline void keepLinked(const LayoutRow* table) {
    [[maybe_unused]] const LayoutRow* volatile used = table;
}

#pragma GCC visibility push(default)
extern "C" const LayoutRow kalua_vm_layout[];
#pragma GCC visibility pop

} // namespace kalua::vm
