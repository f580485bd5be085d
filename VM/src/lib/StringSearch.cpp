// `string.find`, `string.match`, `string.gmatch` and `string.gsub`.
#include "execution/Operations.h"
#include "lib/Library.h"
#include "lib/Matcher.h"
#include "lib/Pace.h"
#include "lib/StringLibrary.h"
#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

/// The offset that the third argument names. It may be past the end.
uint32_t startArgument(lua_State* L, const String* subject) {
    return std::max<int64_t>(fromStart(intArgument(L, 3, 1), subject->size), 1) - 1;
}

/// Pushes the compiled pattern to keep it alive, so read the optional arguments first.
Matcher matcherFor(lua_State* L, const String* subject, String* source) {
    push(L, compilePattern(L, source, Caret::Anchors));
    return {L, subject, L->top[-1]};
}

/// Where the search goes on after a match. An empty one must not be found again.
uint32_t placeAfter(Matcher::Range match) {
    return std::max(match.end, match.begin + 1);
}

constexpr int kSubjectUpvalue = 0;
constexpr int kPatternUpvalue = 1;
constexpr int kPlaceUpvalue = 2;

int nextMatch(lua_State* L) {
    Value* state = closureAt(L->base)->hostUpvalues();
    Matcher matcher(L, state[kSubjectUpvalue].asString(), state[kPatternUpvalue]);
    if (!matcher.search(static_cast<uint32_t>(state[kPlaceUpvalue].asNumber())))
        return 0;
    const int count = matcher.pushCaptures(1);
    state[kPlaceUpvalue] = numberOf(placeAfter(matcher.whole()));
    return count;
}

void addExpanded(lua_State* L, TextBuilder& text, const Matcher& matcher,
                 std::string_view replacement) {
    for (size_t i = 0; i < replacement.size(); ++i) {
        if (replacement[i] != '%') {
            text.add(replacement[i]);
            continue;
        }
        const char escaped = ++i < replacement.size() ? replacement[i] : '\0';
        if (escaped == '%')
            text.add('%');
        else if (escaped == '0')
            text.add(matcher.textOf(matcher.whole()));
        else if (escaped < '1' || escaped > '9')
            luaL_error(L, "invalid use of '%%' in replacement string");
        else if (const auto captured = matcher.captureText(escaped - '1'))
            text.add(*captured);
        else
            text.addText(matcher.capture(escaped - '1'));
    }
}

/// Adds what a function or a table gives for the match.
void addLookedUp(lua_State* L, TextBuilder& text, const Matcher& matcher, Value source) {
    if (source.isTable()) {
        const Value found = getIndexed(L, source, matcher.capture(0));
        push(L, found);
    } else {
        push(L, source);
        call(L, matcher.pushCaptures(1), 1);
    }
    text.makeOwnRoom();
    const Value value = L->top[-1];
    if (value.isFalsy())
        text.add(matcher.textOf(matcher.whole()));
    else if (!text.addText(value))
        luaL_error(L, "invalid replacement value (a %s)",
                   stableBytes(L, typeNameOf(*L->global, value)));
    --L->top;
    collectIfDue(L);
}

} // namespace

int stringFind(lua_State* L) {
    const String* subject = stringArgument(L, 1);
    String* source = stringArgument(L, 2);
    const uint32_t start = startArgument(L, subject);
    if (start > subject->size)
        return results(L, Value::nil());
    if (!argumentAt(L, 4).isFalsy() || isPlainText(source->view())) {
        const size_t found = findBytes(subject->view(), source->view(), start);
        if (found == std::string_view::npos)
            return results(L, Value::nil());
        const auto begin = static_cast<int64_t>(found);
        return results(L, numberOf(begin + 1), numberOf(begin + source->size));
    }
    Matcher matcher = matcherFor(L, subject, source);
    if (!matcher.search(start))
        return results(L, Value::nil());
    results(L, numberOf(matcher.whole().begin + 1), numberOf(matcher.whole().end));
    return 2 + matcher.pushCaptures(0);
}

int stringMatch(lua_State* L) {
    const String* subject = stringArgument(L, 1);
    String* source = stringArgument(L, 2);
    const uint32_t start = startArgument(L, subject);
    Matcher matcher = matcherFor(L, subject, source);
    return start <= subject->size && matcher.search(start) ? matcher.pushCaptures(1)
                                                           : results(L, Value::nil());
}

int stringMatchAll(lua_State* L) {
    const Value subject = Value::of(stringArgument(L, 1));
    const Value pattern = compilePattern(L, stringArgument(L, 2), Caret::IsLiteral);
    return results(L, Value::of(newFunction(L, {nullptr, makingRoom<nextMatch>},
                                            {subject, pattern, numberOf(0)})));
}

int stringReplace(lua_State* L) {
    const String* subject = stringArgument(L, 1);
    String* source = stringArgument(L, 2);
    const int limit = intArgument(L, 4, INT32_MAX);
    Value replacement = argumentAt(L, 3);
    if (replacement.isNumber())
        replacement = Value::of(convertToString(L, 3));
    luaL_argexpected(L, replacement.isString() || replacement.isFunction() || replacement.isTable(),
                     3, "string/function/table");

    Matcher matcher = matcherFor(L, subject, source);
    TextBuilder text(L);
    uint32_t copied = 0;
    int count = 0;
    // A match may have looked at all the subject to settle on very little of it.
    const size_t cost = replacement.isString() ? Pace::costOf(replacement) +
                                                     std::min<size_t>(subject->size, Pace::kCall)
                                               : Pace::kCall;
    Pace pace(L);
    for (uint32_t place = 0; count < limit && matcher.search(place); pace.step(cost)) {
        ++count;
        const Matcher::Range match = matcher.whole();
        text.add(matcher.textOf({copied, match.begin}));
        if (replacement.isString())
            addExpanded(L, text, matcher, replacement.asString()->view());
        else
            addLookedUp(L, text, matcher, replacement);
        place = placeAfter(match);
        copied = match.end;
        if (matcher.isAnchored())
            break;
    }
    if (count == 0)
        return results(L, Value::of(subject), numberOf(0));
    text.add(matcher.textOf({copied, subject->size}));
    return results(L, text.finish(), numberOf(count));
}

} // namespace kalua::vm::lib
