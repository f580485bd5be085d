#include "system/Calendar.h"

namespace kalua::vm::system {

std::optional<Date> dateAt(int64_t time, Zone zone) {
    Date date{time, zone};
    const std::time_t seconds = time;
    if ((zone == Zone::Universal ? gmtime_r : localtime_r)(&seconds, &date.parts) == nullptr)
        return std::nullopt;
    return date;
}

int64_t midnightOf(std::tm day) {
    return timegm(&day);
}

size_t formatDate(std::span<char> room, char letter, const Date& date) {
    const char conversion[] = {'%', letter, '\0'};
    return std::strftime(room.data(), room.size(), conversion, &date.parts);
}

} // namespace kalua::vm::system
