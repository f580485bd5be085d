// Patterns are compiled before they run, and a state keeps them until its next major collection.
//
// A pattern has no alternatives and no groups to repeat, so it compiles to a straight list of
// steps, in which every class, set and literal is a set of bytes. Which capture a parenthesis opens
// or closes is known beforehand, so backtracking has nothing to undo. Each repetition knows which
// bytes may follow it: it skips the lengths that cannot work, and if only one can, it leaves no
// choice to come back to. The usual pattern therefore runs in one pass.
//
// A fault in a pattern is a step too, since it is an error only if matching gets that far.
#pragma once

#include "objects/State.h"

namespace kalua::vm::lib {

class ByteSet {
public:
    [[nodiscard]] constexpr bool has(char byte) const {
        const auto index = static_cast<uint8_t>(byte);
        return (words_[index / 64] >> (index % 64) & 1) != 0;
    }
    constexpr void addRange(uint8_t first, uint8_t last) {
        // The bits of one word that lie below a byte.
        const auto below = [](int byte) {
            return byte <= 0 ? 0 : byte >= 64 ? ~uint64_t{0} : (uint64_t{1} << byte) - 1;
        };
#pragma GCC unroll 4
        for (int word = 0; word < 4; ++word)
            words_[word] |= below(last + 1 - 64 * word) & ~below(first - 64 * word);
    }
    constexpr void add(const ByteSet& other) {
        for (size_t i = 0; i < words_.size(); ++i)
            words_[i] |= other.words_[i];
    }
    [[nodiscard]] constexpr ByteSet complement() const {
        ByteSet others;
        for (size_t i = 0; i < words_.size(); ++i)
            others.words_[i] = ~words_[i];
        return others;
    }
    [[nodiscard]] constexpr bool overlaps(const ByteSet& other) const {
        uint64_t common = 0;
        for (size_t i = 0; i < words_.size(); ++i)
            common |= words_[i] & other.words_[i];
        return common != 0;
    }

private:
    std::array<uint64_t, 4> words_{};
};

struct Step {
    enum class Action : uint8_t {
        One,      ///< a byte of `set`; `x+` is this and then `x*`
        Optional, ///< `?`
        Longest,  ///< `*`
        All,      ///< a `*` that would gain nothing by giving bytes back
        Shortest, ///< `-`
        Open,     ///< the capture `operand` begins
        Close,
        Repeat,   ///< the text of the capture `operand` again
        Balanced, ///< from a byte of `set` to the `operand` that balances it
        Frontier,
        AtEnd,
        Fail,  ///< never matches
        Fault, ///< raises an error
        Accept,
    };

    ByteSet set;
    /// The bytes with which the steps after this one can start, unless the text ends there.
    ByteSet followers;
    Action action = Action::Accept;
    uint8_t operand = 0; ///< for a literal, its byte
    uint8_t fault = 0;
    bool isLiteral = false;
};

/// The content of a Buffer. Its steps follow it.
struct alignas(Step) Pattern {
    bool isAnchored = false;
    uint8_t captureCount = 0;
    /// Bits by capture: those that are `()`, and those that are never closed.
    uint32_t positions = 0;
    uint32_t unfinished = 0;
    /// The byte that starts every match, or -1.
    int32_t onlyLeader = -1;
    /// The bytes with which a match can start, unless the text ends there.
    ByteSet leaders;

    [[nodiscard]] const Step* steps() const { return reinterpret_cast<const Step*>(this + 1); }
};
static_assert(LUA_MAXCAPTURES <= 32);

[[noreturn]] void raisePatternFault(lua_State* L, const Step& step);

/// `gmatch` takes a leading `^` for itself.
enum class Caret : uint8_t { Anchors, IsLiteral };

/// A Buffer that holds the Pattern. The caller keeps it alive while it is in use.
Value compilePattern(lua_State* L, String* source, Caret caret);

/// Whether the pattern matches nothing but its own text.
bool isPlainText(std::string_view source);

} // namespace kalua::vm::lib
