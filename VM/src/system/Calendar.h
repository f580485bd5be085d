// Dates, over all the years that `std::tm` can hold.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <span>

namespace kalua::vm::system {

enum class Zone : uint8_t { Universal, Local };

struct Date {
    int64_t time;
    Zone zone;
    std::tm parts{};
};

std::optional<Date> dateAt(int64_t time, Zone zone);

/// The start of a day in UTC. Its month and day may be out of range. Negative if it has no time.
int64_t midnightOf(std::tm day);

/// One conversion of `strftime`. Gives the size.
size_t formatDate(std::span<char> room, char letter, const Date& date);

} // namespace kalua::vm::system
