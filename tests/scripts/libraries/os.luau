-- The os library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

expect(os.time({ year = 1970, month = 1, day = 1, hour = 0 }))(0)
expect(os.time({ year = 2000, month = 2, day = 29 }))(951825600)
expect(
    os.time({ year = 2001, month = -1, day = 1 }) == os.time({ year = 2000, month = 10, day = 32 })
)(true)
expect(os.time({ year = 2038, month = 1, day = 19, hour = 3, min = 14, sec = "8" }))(2147483648)
expect(os.time({ year = 1969, month = 12, day = 31, hour = 25 }))(nil)
expect(os.time({ year = 1970, month = 1, day = 1, hour = -1 }))(nil)
refuse(os.time, { year = 2000, month = 1 })("field 'day' missing in date table")
refuse(os.time, 1)("invalid argument #1 to 'time' (table expected, got number)")

local leapDay = 951827696
expect(os.date("!%Y-%m-%d %H:%M:%S", leapDay), os.date("!%a %b %j %p %%", leapDay))(
    "2000-02-29 12:34:56", "Tue Feb 060 PM %"
)
local date = os.date("!*t", leapDay)
expect(date.year, date.month, date.day, date.hour, date.min, date.sec)(2000, 2, 29, 12, 34, 56)
expect(date.wday, date.yday, date.isdst)(3, 60, false)
expect(os.time(os.date("!*t", leapDay)) == leapDay, os.date("!%c", 0), os.date("!%Y", -1e9))(
    true, "Thu Jan  1 00:00:00 1970", "1938"
)
expect(os.date("", 0), os.date("100%", 0), os.date("%Y", -1), os.date("!%Y", 1e18))(
    "", "100%", nil, nil
)
refuse(os.date, "%E")("invalid argument #1 to 'date' (invalid conversion specifier)")
expect(os.difftime(10, 4), os.difftime(5), os.time() > leapDay)(6, 5, true)
local before = os.clock()
assert(os.clock() >= before)
