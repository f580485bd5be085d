// Making strings, and converting between strings and numbers.
#pragma once

#include "bytecode/Metamethods.h"
#include "lua.h"
#include "objects/Object.h"

#include <optional>
#include <span>

namespace kalua::vm {

struct Global;

/// The strings that a state keeps for as long as it lives.
struct FixedStrings {
    std::array<String*, 256> characters{};
    std::array<String*, LUA_T_COUNT> types{};
    /// The same for each Tag from the first, then for true, false, nil and numbers. Absent where
    /// the tag does not tell.
    std::array<Value, 11> typesByTag{};
    std::array<String*, kMetamethodNames.size()> metamethods{};
    String* empty = nullptr;
    String* outOfMemory = nullptr;
    String* errorInHandler = nullptr;

    void create(lua_State* L);
    [[nodiscard]] String* of(Metamethod method) const {
        return metamethods[static_cast<size_t>(method)];
    }
};

/// The interned strings of a state: open addressing, with the hashes kept beside the pointers so
/// that a probe touches no string but the one it finds.
class StringSet {
public:
    String* intern(lua_State* L, std::string_view text);
    /// For a string from `newBlankString`, once it is filled: gives it, or an earlier equal one.
    String* intern(lua_State* L, String* filled);
    /// Gives the twin of an appended string, or else interns it.
    String* internAppended(lua_State* L, String* string);
    /// The interned string that equals one that is not, or null if there is none.
    String* findTwin(Global& global, String* string);
    void forgetTwins() { twins_ = {}; }
    void remove(const String* string);
    /// Gives room back if most of it is unused.
    void shrink(Global& global);
    void destroy(Global& global);

private:
    struct Twins {
        const String* appended;
        String* interned;
    };

    String* find(const Global& global, std::string_view text, uint32_t hash);
    void reserve(lua_State* L);
    String* add(const Global& global, String* string, uint32_t hash);
    void moveTo(Global& global, void* memory, size_t newCapacity);

    String** strings_ = nullptr;
    uint32_t* hashes_ = nullptr; ///< 0 for an empty place
    size_t capacity_ = 0;
    size_t size_ = 0;
    /// Found since the last collection, so that a long key is not compared at each use.
    std::array<Twins, 16> twins_{};
};

String* newString(lua_State* L, std::string_view text);

/// A string whose terminated bytes the caller fills through `bytes`. No program may see it before
/// `StringSet::intern` has.
String* newBlankString(lua_State* L, size_t size, char*& bytes);

/// Joins strings and numbers. Appending to the last result takes amortized constant time a byte.
String* joinStrings(lua_State* L, std::span<const Value> parts);

const char* sealBytes(lua_State* L, String* string);

/// The bytes, terminated, and valid as long as the string lives.
inline const char* stableBytes(lua_State* L, String* string) {
    return (string->small & String::kShared) != 0 ? sealBytes(L, string) : string->bytes;
}

uint32_t hashOf(const Global& global, String* string);

using NumberText = std::array<char, 48>;
/// The shortest text that reads back as `number`, laid out as Luau does.
std::string_view formatNumber(double number, NumberText& room);
/// As `tonumber` reads it: decimal or hexadecimal, with white space around.
std::optional<double> parseNumber(std::string_view text);

} // namespace kalua::vm
