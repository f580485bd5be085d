// What the host has declared through kalua/Bindings.h. No function or member changes once it is
// declared, so native code may compile it in.
#pragma once

#include "kalua/Bindings.h"
#include "objects/State.h"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace kalua::vm {

using BoundKind = detail::Kind;

struct BoundType {
    BoundKind kind;
    // Of a userdata:
    uint8_t tag = 0;
    uint32_t size = 0;

    bool operator==(const BoundType&) const = default;
};

struct DeclaredFunction {
    std::string name;
    BoundType result;
    std::vector<BoundType> parameters;
    bool isPure;
    bool mayThrow;
    void (*direct)();
    uint64_t (*withWords)(detail::Outcome*, const uint64_t*);

    bool operator==(const DeclaredFunction&) const = default;
};

/// It is kept as a number among a type's members.
struct DeclaredField {
    BoundKind kind;
    bool isReadOnly;
    uint32_t offset;

    [[nodiscard]] Value pack() const {
        return {uint64_t{offset} << 16 | uint64_t{isReadOnly} << 8 | static_cast<uint64_t>(kind)};
    }
    static DeclaredField unpack(Value packed) {
        return {static_cast<BoundKind>(packed.bits & 0xFF), (packed.bits >> 8 & 1) != 0,
                static_cast<uint32_t>(packed.bits >> 16)};
    }
};

struct DeclaredType {
    const void* key = nullptr;
    uint32_t size = 0;
    Table* metatable = nullptr;
    /// By name: a function for a method, and else a DeclaredField. The keys 1 and 2 have the host's
    /// own `__index` and `__newindex`. Scripts cannot get at it.
    Table* members = nullptr;
};

struct Declarations {
    detail::Outcome outcome{};
    /// By `Closure::Host::declared`, less one.
    std::vector<std::unique_ptr<DeclaredFunction>> functions;
    /// A linker may give several functions one address.
    std::multimap<void (*)(), uint32_t> numbers;
    /// Those of methods that are C functions, whose closures do not own their names.
    std::set<std::string> names;
    /// By tag.
    std::vector<DeclaredType> types;

    [[nodiscard]] const DeclaredFunction& function(uint32_t number) const {
        return *functions[number - 1];
    }
    /// Null unless the tag is declared.
    [[nodiscard]] const DeclaredType* type(size_t tag) const {
        return tag < types.size() && types[tag].key != nullptr ? &types[tag] : nullptr;
    }
    std::exception_ptr takeThrown() {
        outcome.hasThrown = 0;
        return std::exchange(outcome.thrown, nullptr);
    }
};

Declarations& declarationsOf(Global& global);

/// The `__index` and `__newindex` of all declared types.
int readMember(lua_State* L);
int writeMember(lua_State* L);

} // namespace kalua::vm
