#include "execution/Entry.h"
#include "execution/Operations.h"
#include "lib/Library.h"
#include "lib/Text.h"
#include "system/Calendar.h"

namespace kalua::vm::lib {
namespace {

constexpr int kFirstYear = 1900; ///< of `std::tm`

int clock(lua_State* L) {
    return results(L, Value::number(lua_clock()));
}

int pushDateTable(lua_State* L, const std::tm& date) {
    const std::pair<const char*, int64_t> fields[] = {
        {"year", int64_t{date.tm_year} + kFirstYear},
        {"month", date.tm_mon + 1},
        {"day", date.tm_mday},
        {"hour", date.tm_hour},
        {"min", date.tm_min},
        {"sec", date.tm_sec},
        {"wday", date.tm_wday + 1},
        {"yday", date.tm_yday + 1},
    };
    push(L, Value::of(newTable(L, 0, std::size(fields) + 1)));
    for (const auto& [name, value] : fields)
        setField(L, name, numberOf(value));
    if (date.tm_isdst >= 0)
        setField(L, "isdst", Value::boolean(date.tm_isdst != 0));
    return 1;
}

Value formatDate(lua_State* L, std::string_view format, const system::Date& date) {
    constexpr std::string_view kConversions = "aAbBcdHIjmMpSUwWxXyYzZ%";
    constexpr size_t kLongestConversion = 200;
    TextBuilder text(L);
    for (size_t i = 0; i < format.size(); ++i) {
        if (format[i] != '%' || i + 1 == format.size()) {
            text.add(format[i]);
            continue;
        }
        const char letter = format[++i];
        luaL_argcheck(L, kConversions.find(letter) != std::string_view::npos, 1,
                      "invalid conversion specifier");
        char* room = text.reserve(kLongestConversion);
        text.commit(room + system::formatDate({room, kLongestConversion}, letter, date));
    }
    return text.finish();
}

int date(lua_State* L) {
    std::string_view format = hasArgument(L, 1) ? stringArgument(L, 1)->view() : "%c";
    const std::time_t time = hasArgument(L, 2) ? toInt64(numberArgument(L, 2)) : std::time(nullptr);
    const bool isUniversal = format.starts_with('!');
    format.remove_prefix(isUniversal ? 1 : 0);
    const std::optional<system::Date> found =
        system::dateAt(time, isUniversal ? system::Zone::Universal : system::Zone::Local);
    if (!found || (!isUniversal && time < 0))
        return results(L, Value::nil());
    return format == "*t" ? pushDateTable(L, found->parts)
                          : results(L, formatDate(L, format, *found));
}

int64_t dateField(lua_State* L, const char* name, std::optional<int> otherwise = {}) {
    const Value field = getIndexed(L, L->base[0], Value::of(newString(L, name)));
    if (const std::optional<double> number = toNumber(field))
        return toInt32(*number);
    if (!otherwise)
        luaL_error(L, "field '%s' missing in date table", name);
    return *otherwise;
}

/// A date is in UTC. One before 1970 has no time, even if its hours would carry it past.
int time(lua_State* L) {
    if (!hasArgument(L, 1))
        return results(L, numberOf(std::time(nullptr)));
    tableArgument(L, 1);
    int64_t seconds = dateField(L, "sec", 0);
    seconds += dateField(L, "min", 0) * 60;
    seconds += dateField(L, "hour", 12) * 3600;
    std::tm day{};
    day.tm_mday = static_cast<int>(dateField(L, "day"));
    day.tm_mon = static_cast<int>(dateField(L, "month") - 1);
    day.tm_year = static_cast<int>(dateField(L, "year") - kFirstYear);
    const int64_t midnight = system::midnightOf(day);
    const bool isKnown = midnight >= 0 && midnight + seconds >= 0;
    return results(L, isKnown ? numberOf(midnight + seconds) : Value::nil());
}

int timeDifference(lua_State* L) {
    const std::time_t end = toInt64(numberArgument(L, 1));
    const std::time_t start = hasArgument(L, 2) ? toInt64(numberArgument(L, 2)) : 0;
    return results(L, Value::number(std::difftime(end, start)));
}

constexpr Export kExports[] = {
    {"clock", clock},
    {"date", makingRoom<date>},
    {"difftime", timeDifference},
    {"time", time},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_os(lua_State* L) {
    KALUA_ENTER(luaopen_os, L);
    kalua::vm::lib::openLibrary(L, LUA_OSLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
