// Runs a compiled pattern. Places are offsets, not pointers, since the subject's bytes may move
// whenever a script or the interrupt callback runs.
#pragma once

#include "lib/Pattern.h"

namespace kalua::vm::lib {

class Matcher {
public:
    /// The most repetitions that may have a choice open at once. They are kept in an array, so
    /// matching does not recurse.
    static constexpr size_t kMaxChoices = 200;

    struct Range {
        uint32_t begin;
        uint32_t end;
    };

    /// The caller keeps both alive.
    Matcher(lua_State* thread, const String* text, Value compiled)
        : L(thread), subject_(text),
          pattern_(*reinterpret_cast<const Pattern*>(compiled.as<Buffer>()->data())) {}

    /// Finds the first match that begins at `from` or later; exactly there, if it is anchored.
    bool search(uint32_t from);

    [[nodiscard]] bool isAnchored() const { return pattern_.isAnchored; }
    [[nodiscard]] int captureCount() const { return pattern_.captureCount; }
    [[nodiscard]] Range whole() const { return match_; }
    [[nodiscard]] std::string_view textOf(Range range) const {
        return {subject_->bytes + range.begin, range.end - range.begin};
    }

    /// In a pattern with no captures, the whole match is the first.
    [[nodiscard]] Value capture(int index) const;
    /// The same as text, or nothing for a position.
    [[nodiscard]] std::optional<std::string_view> captureText(int index) const;
    /// Pushes all captures, at least `fewest` of them, and gives their count.
    int pushCaptures(int fewest) const;

private:
    bool matchAt(uint32_t begin);
    /// The first place where a match could start. The end of the text is always one.
    [[nodiscard]] uint32_t findLeader(uint32_t from) const;

    lua_State* L;
    const String* subject_;
    const Pattern& pattern_;
    Range match_;
    std::array<Range, LUA_MAXCAPTURES> captures_;
};

} // namespace kalua::vm::lib
