#include "lib/Pattern.h"

#include "lib/BufferAccess.h"
#include "lib/LibraryState.h"
#include "lualib.h"

#include <algorithm>

namespace kalua::vm::lib {
namespace {

using Action = Step::Action;

enum class Fault : uint8_t {
    EndsWithEscape,
    UnclosedSet,
    BalanceWithoutPair,
    FrontierWithoutSet,
    TooManyCaptures,
    NothingToClose,
    NoSuchCapture,
};

/// `bounds` has the first and last byte of each range.
constexpr ByteSet setOfRanges(std::string_view bounds) {
    ByteSet set;
    for (size_t i = 0; i < bounds.size(); i += 2)
        set.addRange(bounds[i], bounds[i + 1]);
    return set;
}

constexpr std::string_view kClassLetters = "acdglpsuwxz";
constexpr std::array kClasses{
    setOfRanges("azAZ"),      setOfRanges({"\0\x1F\x7F\x7F", 4}),
    setOfRanges("09"),        setOfRanges("!~"),
    setOfRanges("az"),        setOfRanges("!/:@[`{~"),
    setOfRanges("\t\r  "),    setOfRanges("AZ"),
    setOfRanges("azAZ09"),    setOfRanges("afAF09"),
    setOfRanges({"\0\0", 2}),
};
constexpr auto kSingleBytes = [] {
    std::array<ByteSet, 256> sets{};
    for (size_t byte = 0; byte < sets.size(); ++byte)
        sets[byte].addRange(byte, byte);
    return sets;
}();
constexpr ByteSet kSpecials = setOfRanges("^^$$**++??..(([[%%--");

/// What `%` and a letter stand for, if that is a class. A capital is the complement.
std::optional<ByteSet> classNamed(char letter) {
    const bool isCapital = letter >= 'A' && letter <= 'Z';
    const size_t index =
        kClassLetters.find(isCapital ? static_cast<char>(letter - 'A' + 'a') : letter);
    if (index == std::string_view::npos)
        return std::nullopt;
    return isCapital ? kClasses[index].complement() : kClasses[index];
}

Step stepOf(Action action, int operand = 0) {
    Step step;
    step.action = action;
    step.operand = static_cast<uint8_t>(operand);
    return step;
}

Step faultStep(Fault fault, int operand = 0) {
    Step step = stepOf(Action::Fault, operand);
    step.fault = static_cast<uint8_t>(fault);
    return step;
}

Step oneOf(const ByteSet& set) {
    Step step = stepOf(Action::One);
    step.set = set;
    return step;
}

Step literal(char byte) {
    Step step = stepOf(Action::One, byte);
    step.set = kSingleBytes[static_cast<uint8_t>(byte)];
    step.isLiteral = true;
    return step;
}

/// Every step but the last takes at least one byte of the source.
class Compiler {
public:
    Compiler(std::string_view text, Pattern& output)
        : rest_(text), pattern_(output), steps_(reinterpret_cast<Step*>(&output + 1)) {}

    /// Gives how many steps it took.
    [[gnu::flatten]] size_t compile(Caret caret) {
        pattern_.isAnchored = caret == Caret::Anchors && take('^');
        while (!rest_.empty() && (count_ == 0 || steps_[count_ - 1].action != Action::Fault))
            addRepeatable(next());
        steps_[count_++] = stepOf(Action::Accept);
        ByteSet leaders;
        for (size_t index = count_; index-- > 0;)
            leaders = plan(index, leaders);
        pattern_.leaders = leaders;
        if (const Step& first = skipCaptures(0); first.action == Action::One && first.isLiteral)
            pattern_.onlyLeader = first.operand;
        return count_;
    }

private:
    char take() {
        const char byte = rest_[0];
        rest_.remove_prefix(1);
        return byte;
    }
    bool take(char wanted) { return rest_.starts_with(wanted) && take() == wanted; }

    void addRepeatable(Step step) {
        if (step.action == Action::One) {
            if (take('+')) {
                steps_[count_++] = step;
                step.action = Action::Longest;
            } else if (take('*')) {
                step.action = Action::Longest;
            } else if (take('-')) {
                step.action = Action::Shortest;
            } else if (take('?')) {
                step.action = Action::Optional;
            }
        }
        steps_[count_++] = step;
    }

    Step next() {
        switch (const char byte = take()) {
        case '.': return oneOf(ByteSet().complement());
        case '[': return bracketed();
        case '%': return escaped();
        case '(': return open();
        case ')': return close();
        case '$': return rest_.empty() ? stepOf(Action::AtEnd) : literal(byte);
        default: return literal(byte);
        }
    }

    Step bracketed() {
        const bool isComplement = take('^');
        // The first member may be `]` itself.
        size_t end = 0;
        do {
            end += rest_.substr(end).starts_with('%') ? 2 : 1;
        } while (end < rest_.size() && rest_[end] != ']');
        if (end >= rest_.size())
            return faultStep(Fault::UnclosedSet);

        ByteSet set;
        for (size_t i = 0; i < end; ++i) {
            if (rest_[i] == '%') {
                ++i;
                set.add(classNamed(rest_[i]).value_or(literal(rest_[i]).set));
            } else if (i + 2 < end && rest_[i + 1] == '-') {
                set.addRange(rest_[i], rest_[i + 2]);
                i += 2;
            } else {
                set.addRange(rest_[i], rest_[i]);
            }
        }
        rest_.remove_prefix(end + 1);
        return oneOf(isComplement ? set.complement() : set);
    }

    Step escaped() {
        if (rest_.empty())
            return faultStep(Fault::EndsWithEscape);
        const char byte = take();
        if (byte == 'b')
            return balanced();
        if (byte == 'f')
            return frontier();
        if (byte >= '0' && byte <= '9')
            return backReference(byte - '0');
        const std::optional<ByteSet> set = classNamed(byte);
        return set ? oneOf(*set) : literal(byte);
    }

    Step balanced() {
        if (rest_.size() < 2)
            return faultStep(Fault::BalanceWithoutPair);
        const ByteSet opener = literal(take()).set;
        Step step = stepOf(Action::Balanced, take());
        step.set = opener;
        return step;
    }

    Step frontier() {
        Step step = take('[') ? bracketed() : faultStep(Fault::FrontierWithoutSet);
        if (step.action == Action::One)
            step.action = Action::Frontier;
        return step;
    }

    [[nodiscard]] Step backReference(int number) const {
        if (number < 1 || number > pattern_.captureCount ||
            (pattern_.unfinished >> (number - 1) & 1) != 0)
            return faultStep(Fault::NoSuchCapture, number);
        const bool hasText = (pattern_.positions >> (number - 1) & 1) == 0;
        return stepOf(hasText ? Action::Repeat : Action::Fail, number - 1);
    }

    Step open() {
        if (pattern_.captureCount == LUA_MAXCAPTURES)
            return faultStep(Fault::TooManyCaptures);
        (take(')') ? pattern_.positions : pattern_.unfinished) |= 1U << pattern_.captureCount;
        return stepOf(Action::Open, pattern_.captureCount++);
    }

    Step close() {
        if (pattern_.unfinished == 0)
            return faultStep(Fault::NothingToClose);
        const int innermost = 31 - std::countl_zero(pattern_.unfinished);
        pattern_.unfinished ^= 1U << innermost;
        return stepOf(Action::Close, innermost);
    }

    [[nodiscard]] const Step& skipCaptures(size_t index) const {
        while (steps_[index].action == Action::Open || steps_[index].action == Action::Close)
            ++index;
        return steps_[index];
    }

    /// Tells a step what may follow it, and gives the bytes with which it can start.
    ByteSet plan(size_t index, ByteSet followers) {
        Step& step = steps_[index];
        step.followers = followers;
        if (step.action == Action::Longest &&
            (!step.set.overlaps(followers) || skipCaptures(index + 1).action == Action::Accept))
            step.action = Action::All;
        switch (step.action) {
        case Action::One:
        case Action::Balanced:
        case Action::Frontier: return step.set;
        case Action::Optional:
        case Action::Longest:
        case Action::All:
        case Action::Shortest: followers.add(step.set); return followers;
        case Action::Open:
        case Action::Close: return followers;
        case Action::AtEnd: return {};
        default: return ByteSet().complement();
        }
    }

    std::string_view rest_;
    Pattern& pattern_;
    Step* steps_;
    size_t count_ = 0;
};

Value compileAfresh(lua_State* L, std::string_view source, Caret caret) {
    Buffer* buffer = newBuffer(L, sizeof(Pattern) + (source.size() + 1) * sizeof(Step));
    Compiler(source, *new (buffer->data()) Pattern).compile(caret);
    return Value::of(buffer);
}

constexpr size_t kLongestKept = 256;
/// Past this much, the patterns that are kept are all let go.
constexpr size_t kMostKeptBytes = size_t{1} << 20;

/// In no more room than it needs.
Value compileToKeep(lua_State* L, std::string_view source) {
    alignas(Pattern) std::array<char, sizeof(Pattern) + (kLongestKept + 1) * sizeof(Step)> room;
    const size_t steps = Compiler(source, *new (room.data()) Pattern).compile(Caret::Anchors);
    const size_t size = sizeof(Pattern) + steps * sizeof(Step);
    return bufferOf(L, {room.data(), size});
}

} // namespace

void raisePatternFault(lua_State* L, const Step& step) {
    switch (static_cast<Fault>(step.fault)) {
    case Fault::EndsWithEscape: luaL_error(L, "malformed pattern (ends with '%%')");
    case Fault::UnclosedSet: luaL_error(L, "malformed pattern (missing ']')");
    case Fault::BalanceWithoutPair: luaL_error(L, "malformed pattern (missing arguments to '%%b')");
    case Fault::FrontierWithoutSet: luaL_error(L, "missing '[' after '%%f' in pattern");
    case Fault::TooManyCaptures: luaL_error(L, "too many captures");
    case Fault::NothingToClose: luaL_error(L, "invalid pattern capture");
    case Fault::NoSuchCapture: break;
    }
    luaL_error(L, "invalid capture index %%%d", step.operand);
}

Value compilePattern(lua_State* L, String* source, Caret caret) {
    if (source->size > kLongestKept ||
        (caret == Caret::IsLiteral && source->view().starts_with('^')))
        return compileAfresh(L, source->view(), caret);

    LibraryState& state = librariesOf(*L->global);
    if (state.patterns != nullptr)
        if (const Value* kept = findField(*L->global, state.patterns, source))
            return *kept;
    if (state.patterns == nullptr || state.patternBytes > kMostKeptBytes) {
        state.patterns = newTable(L);
        state.patternBytes = 0;
    }
    const Value compiled = compileToKeep(L, source->view());
    rawSet(L, state.patterns, Value::of(source), compiled);
    state.patternBytes += compiled.as<Buffer>()->size;
    return compiled;
}

bool isPlainText(std::string_view source) {
    return std::none_of(
        source.begin(), source.end(), [](char c) { return kSpecials.has(c); });
}

} // namespace kalua::vm::lib
