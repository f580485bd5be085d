// When a state compiled, exited and collected.
#pragma once

#include "kalua/Profiler.h"

#include <chrono>
#include <map>

namespace kalua::jit {

class Timeline {
public:
    /// In seconds since it was made.
    [[nodiscard]] double now() const {
        return std::chrono::duration<double>(Clock::now() - start_).count();
    }

    // Each `reason` lasts as long as the timeline, and takes the place of the event's own.

    /// Adds it to the last one like it if that is near, and tells whether it did. What counts as
    /// near grows with the number of events, so a long run does not fill the memory.
    bool join(const Profile::Event& event, std::string_view reason);
    void add(Profile::Event event, std::string_view reason);
    [[nodiscard]] std::vector<Profile::Event> events() const;

private:
    using Clock = std::chrono::steady_clock;
    using Likeness = std::tuple<Profile::Event::Kind, int, int, std::string_view>;

    Clock::time_point start_ = Clock::now();
    std::vector<Profile::Event> events_;
    /// Indices in `events_`.
    std::map<Likeness, size_t> latest_;
};

} // namespace kalua::jit
