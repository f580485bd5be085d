#include "report/profile/Timeline.h"

#include <algorithm>
#include <cmath>

namespace kalua::jit {

namespace {

/// How long an event is open to others like it, which doubles with each so many events.
constexpr double kFirstSeconds = 0.001;
constexpr size_t kEventsPerDoubling = 1000;

} // namespace

bool Timeline::join(const Profile::Event& event, std::string_view reason) {
    const double near =
        std::ldexp(kFirstSeconds, static_cast<int>(events_.size() / kEventsPerDoubling));
    const auto latest = latest_.find({event.kind, event.row, event.line, reason});
    if (latest == latest_.end() || event.start - events_[latest->second].start >= near)
        return false;
    Profile::Event& earlier = events_[latest->second];
    // The time that they took together, as if there had been nothing between them.
    earlier.end += event.end - event.start;
    earlier.count += event.count;
    return true;
}

void Timeline::add(Profile::Event event, std::string_view reason) {
    event.reason = reason;
    const Profile::Event& added = events_.emplace_back(std::move(event));
    latest_[{added.kind, added.row, added.line, reason}] = events_.size() - 1;
}

std::vector<Profile::Event> Timeline::events() const {
    std::vector<Profile::Event> sorted = events_;
    std::ranges::stable_sort(sorted, {}, &Profile::Event::start);
    return sorted;
}

} // namespace kalua::jit
