#include "lib/Matcher.h"

#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

using Action = Step::Action;

constexpr uint32_t kNowhere = ~uint32_t{0};

/// A repetition that could end elsewhere.
struct Choice {
    const Step* step;
    uint32_t begin;
    uint32_t end; ///< where it ends now
};

/// Whether the rest of the pattern has a chance if the repetition `step` ends at `place`.
bool mayEndAt(const Step* step, std::string_view text, uint32_t place) {
    return place == text.size() || step->followers.has(text[place]);
}

uint32_t endOfRun(const Step* step, std::string_view text, uint32_t place) {
    while (place < text.size() && step->set.has(text[place]))
        ++place;
    return place;
}

/// The last promising end from `place` back to `begin`.
uint32_t retreat(const Step* step, std::string_view text, uint32_t begin, uint32_t place) {
    while (!mayEndAt(step, text, place))
        if (place-- == begin)
            return kNowhere;
    return place;
}

/// The first promising end from `place` on.
uint32_t extend(const Step* step, std::string_view text, uint32_t place) {
    for (; !mayEndAt(step, text, place); ++place)
        if (!step->set.has(text[place]))
            return kNowhere;
    return place;
}

uint32_t nextEnd(const Choice& choice, std::string_view text) {
    const auto [step, begin, end] = choice;
    if (step->action != Action::Shortest)
        return end == begin ? kNowhere : retreat(step, text, begin, end - 1);
    return end < text.size() && step->set.has(text[end]) ? extend(step, text, end + 1) : kNowhere;
}

uint32_t endOfBalanced(const Step* step, std::string_view text, uint32_t place) {
    if (place == text.size() || !step->set.has(text[place]))
        return kNowhere;
    for (uint32_t depth = 1; ++place < text.size();)
        if (static_cast<uint8_t>(text[place]) != step->operand)
            depth += step->set.has(text[place]) ? 1 : 0;
        else if (--depth == 0)
            return place + 1;
    return kNowhere;
}

/// The text is taken to have a zero byte at each end.
bool isFrontier(const Step* step, std::string_view text, uint32_t place) {
    return !step->set.has(place > 0 ? text[place - 1] : '\0') &&
           step->set.has(place < text.size() ? text[place] : '\0');
}

} // namespace

bool Matcher::matchAt(uint32_t begin) {
    std::array<Choice, kMaxChoices> choices;
    size_t open = 0;
    std::string_view text = subject_->view();
    uint32_t place = begin;
    for (const Step* step = pattern_.steps();; ++step) {
        const auto matchesByte = [&] { return place < text.size() && step->set.has(text[place]); };
        const auto choose = [&](uint32_t end) {
            if (end != kNowhere && (end != place || step->action == Action::Shortest)) {
                if (open == choices.size())
                    luaL_error(L, "pattern too complex");
                choices[open++] = {step, place, end};
            }
            return end;
        };

        switch (step->action) {
        case Action::One: place = matchesByte() ? place + 1 : kNowhere; break;
        case Action::All: place = endOfRun(step, text, place); break;
        case Action::Optional: place = choose(matchesByte() ? place + 1 : place); break;
        case Action::Longest:
            place = choose(retreat(step, text, place, endOfRun(step, text, place)));
            break;
        case Action::Shortest: place = choose(extend(step, text, place)); break;
        case Action::Open: captures_[step->operand].begin = place; break;
        case Action::Close: captures_[step->operand].end = place; break;
        case Action::Repeat: {
            const std::string_view wanted = textOf(captures_[step->operand]);
            place = text.substr(place).starts_with(wanted) ? place + wanted.size() : kNowhere;
            break;
        }
        case Action::Balanced: place = endOfBalanced(step, text, place); break;
        case Action::Frontier: place = isFrontier(step, text, place) ? place : kNowhere; break;
        case Action::AtEnd: place = place == text.size() ? place : kNowhere; break;
        case Action::Fail: place = kNowhere; break;
        case Action::Fault: raisePatternFault(L, *step);
        case Action::Accept: match_ = {begin, place}; return true;
        }

        while (place == kNowhere) {
            if (open == 0)
                return false;
            pollInterrupt(L);
            text = subject_->view();
            Choice& choice = choices[open - 1];
            place = choice.end = nextEnd(choice, text);
            step = choice.step;
            open -= place == kNowhere ? 1 : 0;
        }
    }
}

uint32_t Matcher::findLeader(uint32_t from) const {
    const std::string_view text = subject_->view();
    if (pattern_.onlyLeader >= 0)
        return std::min(text.find(static_cast<char>(pattern_.onlyLeader), from), text.size());
    while (from < text.size() && !pattern_.leaders.has(text[from]))
        ++from;
    return from;
}

bool Matcher::search(uint32_t from) {
    if (pattern_.isAnchored)
        return matchAt(from);
    for (; from <= subject_->size; ++from) {
        from = findLeader(from);
        if (matchAt(from))
            return true;
        pollInterrupt(L);
    }
    return false;
}

std::optional<std::string_view> Matcher::captureText(int index) const {
    if (index >= pattern_.captureCount) {
        if (index != 0)
            luaL_error(L, "invalid capture index");
        return textOf(match_);
    }
    if ((pattern_.unfinished >> index & 1) != 0)
        luaL_error(L, "unfinished capture");
    if ((pattern_.positions >> index & 1) != 0)
        return std::nullopt;
    return textOf(captures_[index]);
}

Value Matcher::capture(int index) const {
    const std::optional<std::string_view> text = captureText(index);
    if (!text)
        return numberOf(captures_[index].begin + 1);
    return text->size() == subject_->size ? Value::of(subject_) : makeString(L, *text);
}

int Matcher::pushCaptures(int fewest) const {
    const int count = std::max(captureCount(), fewest);
    ensureStack(L, count);
    for (int index = 0; index < count; ++index)
        push(L, capture(index));
    return count;
}

} // namespace kalua::vm::lib
