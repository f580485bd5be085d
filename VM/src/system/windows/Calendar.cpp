// The C library knows only the years from 1970 to 3000, and ends the process for some others. The
// calendar repeats every 400 years, so each date is given to it as the like one in those years.
#include "system/Calendar.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace kalua::vm::system {

namespace {

constexpr int64_t kDay = 86'400;
constexpr int64_t kCycleYears = 400;
constexpr int64_t kCycle = 146'097 * kDay;
constexpr int64_t kFirstYear = 1900; ///< of `std::tm`
/// Where the cycle that is used starts: two days into 1970, since zones lie up to a day off.
constexpr int64_t kStart = 2 * kDay;

int64_t floorDivide(int64_t x, int64_t y) {
    return x / y - (x % y < 0 ? 1 : 0);
}

/// Moves the year to between 2000 and 2399. Gives the cycles that were taken off.
int64_t setLikeYear(std::tm& parts, int64_t year) {
    const int64_t cycles = floorDivide(year + kFirstYear - 2000, kCycleYears);
    parts.tm_year = static_cast<int>(year - cycles * kCycleYears);
    return cycles;
}

} // namespace

std::optional<Date> dateAt(int64_t time, Zone zone) {
    if (time < INT64_MIN + kStart)
        return std::nullopt;
    const int64_t cycles = floorDivide(time - kStart, kCycle);
    const __time64_t like = ((time - kStart) % kCycle + kCycle) % kCycle + kStart;
    Date date{time, zone};
    if ((zone == Zone::Universal ? _gmtime64_s : _localtime64_s)(&date.parts, &like) != 0)
        return std::nullopt;
    const int64_t year = date.parts.tm_year + cycles * kCycleYears;
    if (!std::in_range<int>(year))
        return std::nullopt;
    date.parts.tm_year = static_cast<int>(year);
    return date;
}

int64_t midnightOf(std::tm day) {
    const int64_t years = floorDivide(day.tm_mon, 12);
    std::tm month{};
    month.tm_mday = 1;
    month.tm_mon = static_cast<int>(day.tm_mon - years * 12);
    const int64_t cycles = setLikeYear(month, day.tm_year + years);
    return _mkgmtime64(&month) + cycles * kCycle + (day.tm_mday - int64_t{1}) * kDay;
}

// Windows' `%c` depends on its C library, and its `%z` and `%Z` name the local zone for any date.
size_t formatDate(std::span<char> room, char letter, const Date& date) {
    std::tm like = date.parts;
    setLikeYear(like, date.parts.tm_year);
    const auto convert = [&](const char* format) {
        return std::strftime(room.data(), room.size(), format, &like);
    };
    const auto print = [&](size_t at, const char* format, auto... values) -> size_t {
        return at + std::snprintf(&room[at], room.size() - at, format, values...);
    };
    const long long year = date.parts.tm_year + kFirstYear;
    const int64_t clock = like.tm_hour * 3600 + like.tm_min * 60 + like.tm_sec;
    switch (letter) {
    case 'Y': return print(0, "%lld", year);
    case 'c':
        return print(convert("%a %b "), "%2d %02d:%02d:%02d %lld", like.tm_mday, like.tm_hour,
                     like.tm_min, like.tm_sec, year);
    case 'z': {
        const auto minutes = static_cast<int>((midnightOf(date.parts) + clock - date.time) / 60);
        return print(0, "%c%02d%02d", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
    }
    case 'Z': return convert(date.zone == Zone::Universal ? "GMT" : "%Z");
    default: {
        const char conversion[] = {'%', letter, '\0'};
        return convert(conversion);
    }
    }
}

} // namespace kalua::vm::system
