// Taking strings apart and putting them together. Nothing here collects unless told to.
#pragma once

#include "execution/Retrying.h"
#include "lib/Arguments.h"
#include "objects/Bytes.h"

#include <algorithm>
#include <cstring>

namespace kalua::vm::lib {

inline Value characterString(const lua_State* L, char character) {
    return Value::of(L->global->names.characters[static_cast<uint8_t>(character)]);
}

inline Value makeString(lua_State* L, std::string_view text) {
    if (text.size() == 1)
        return characterString(L, text[0]);
    return Value::of(text.empty() ? L->global->names.empty : newString(L, text));
}

[[noreturn]] void raiseStringTooLarge(lua_State* L);

/// A string whose bytes `fill(char*)` writes.
template <typename Fill>
Value makeString(lua_State* L, uint64_t size, Fill fill) {
    if (size > String::kMaxSize)
        raiseStringTooLarge(L);
    std::array<char, String::kMaxShort> room;
    char* bytes = room.data();
    String* longString = size > room.size() ? newBlankString(L, size, bytes) : nullptr;
    fill(bytes);
    return longString != nullptr ? Value::of(L->global->strings.intern(L, longString))
                                 : makeString(L, {bytes, size});
}

/// A position from 1, given one that counts back from the end if it is negative.
inline int64_t fromStart(int64_t position, size_t size) {
    return position >= 0 ? position : position + static_cast<int64_t>(size) + 1;
}

/// The bytes from `first` to `last` inclusive, as `string.sub` takes them.
inline std::string_view slice(const String* string, int64_t first, int64_t last) {
    const int64_t begin = std::max<int64_t>(fromStart(first, string->size), 1) - 1;
    const int64_t end = std::min<int64_t>(fromStart(last, string->size), string->size);
    return begin < end ? std::string_view(string->bytes + begin, end - begin) : std::string_view();
}

inline Value substring(lua_State* L, const String* string, int64_t first, int64_t last) {
    const std::string_view part = slice(string, first, last);
    return part.size() == string->size ? Value::of(string) : makeString(L, part);
}

inline uint32_t stringLength(String* string) {
    return string->size;
}

/// As `std::string_view::find`, in linear time. `from` is at most the size.
size_t findBytes(std::string_view text, std::string_view wanted, size_t from);

/// Whether terminated text has nothing but white space.
inline bool isBlank(const char* text) {
    return text[std::strspn(text, " \t\n\v\f\r")] == '\0';
}

/// A string of unknown length in the making. What outgrows the builder itself comes from the host's
/// allocator, and goes back when an error unwinds it.
class TextBuilder {
public:
    explicit TextBuilder(lua_State* thread) : L(thread) {}
    TextBuilder(const TextBuilder&) = delete;
    TextBuilder& operator=(const TextBuilder&) = delete;
    ~TextBuilder() { release(); }

    [[nodiscard]] size_t size() const { return next_ - begin_; }
    [[nodiscard]] Value finish() const {
        return withRoom([&] { return makeString(L, {begin_, size()}); });
    }
    /// For a caller that has run a script, and so cannot start over: from now on the builder
    /// collects if memory is refused. What it is given must be on the stack.
    void makeOwnRoom() { mayCollect_ = true; }

    /// Room for at least `count` bytes. Say with `commit` how far they were used.
    char* reserve(size_t count) {
        if (static_cast<size_t>(end_ - next_) < count) [[unlikely]]
            grow(count);
        return next_;
    }
    void commit(char* used) { next_ = used; }

    void add(std::string_view text) { next_ = copyBytes(reserve(text.size()), text); }
    void add(char character) {
        *reserve(1) = character;
        ++next_;
    }
    void repeat(char character, size_t count) {
        next_ = std::fill_n(reserve(count), count, character);
    }
    /// Returns false unless `value` is a string or a number.
    bool addText(Value value) {
        if (value.isString())
            add(value.asString()->view());
        else if (value.isNumber())
            addNumber(value.asNumber());
        return value.isString() || value.isNumber();
    }

private:
    template <typename Work>
    [[nodiscard]] std::invoke_result_t<Work> withRoom(Work work) const {
        return mayCollect_ ? collectingIfRefused(L, work) : work();
    }
    void addNumber(double number);
    void grow(size_t count);
    void release() {
        if (begin_ != room_.data())
            freeRaw(*L->global, begin_, end_ - begin_);
    }

    lua_State* L;
    bool mayCollect_ = false;
    std::array<char, 512> room_;
    char* begin_ = room_.data();
    char* next_ = begin_;
    char* end_ = begin_ + room_.size();
};

} // namespace kalua::vm::lib
