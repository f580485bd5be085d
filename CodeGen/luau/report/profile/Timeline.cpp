#include "report/profile/Timeline.h"

#include <algorithm>
#include <cmath>

namespace kalua::jit {

namespace {

/// How long an event is open to others like it, which doubles with each so many events.
constexpr double kFirstSeconds = 0.001;
constexpr size_t kEventsPerDoubling = 1000;

} // namespace

void Timeline::add(Profile::Event event) {
    const double near =
        std::ldexp(kFirstSeconds, static_cast<int>(events_.size() / kEventsPerDoubling));
    if (event.kind == Profile::Event::Kind::Compilation)
        return events_.push_back(std::move(event));
    const Likeness likeness{event.kind, event.row, event.line, event.reason};
    if (const auto latest = latest_.find(likeness); latest != latest_.end()) {
        if (Profile::Event& earlier = events_[latest->second]; event.start - earlier.start < near) {
            // The time that they took together, as if there had been nothing between them.
            earlier.end += event.end - event.start;
            earlier.count += event.count;
            return;
        }
    }
    events_.push_back(std::move(event));
    latest_[likeness] = events_.size() - 1;
}

std::vector<Profile::Event> Timeline::events() const {
    std::vector<Profile::Event> sorted = events_;
    std::ranges::stable_sort(sorted, {}, &Profile::Event::start);
    return sorted;
}

} // namespace kalua::jit
