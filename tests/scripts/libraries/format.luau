-- `string.format`.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local format = string.format
expect(format(""), format("100%%"), format("a\0%s", "b\0c"), format("%s %s", 1, 2.5))(
    "", "100%", "a\x00b\x00c", "1 2.5"
)
expect(format("%d|%5d|%-5d|%05d|%-05d", 1, -2, 3, -4, 5))("1|   -2|3    |-0004|5    ")
expect(format("%+d|% d|%.3d|%8.3i", 1, 2, 3, -4))("+1| 2|003|    -004")
expect(format("%d|%d|%d", 2.9, -2 ^ 53, "7"), format("%d", integer.minsigned))(
    "2|-9007199254740992|7", "-9223372036854775808"
)
expect(format("%x|%X|%#x|%04x|%o", 255, 255, 255, 10, 8))("ff|FF|0xff|000a|10")
expect(format("%x|%u|%x", -1, -1i, 2 ^ 63))(
    "ffffffffffffffff|18446744073709551615|8000000000000000"
)
expect(format("%f|%.2f|%.0f|%.f|%8.3f|%-8.1f|", 1.5, 2.675, 0.5, 1.5, -1, 1))(
    "1.500000|2.67|0|2|  -1.000|1.0     |"
)
expect(format("%08.2f|%+.1f|%#.0f|%f", -1.5, 1, 1, -0))("-0001.50|+1.0|1.|-0.000000")
expect(format("%e|%.2E|%.0e", 12345.678, 1e-100, 25))("1.234568e+04|1.00E-100|2e+01")
expect(format("%g|%g|%g|%G|%.3g|%.0g|%#g", 1e5, 1e6, 1e-5, 1e-10, 1234, 15, 1))(
    "100000|1e+06|1e-05|1E-10|1.23e+03|2e+01|1.00000"
)
expect(format("%f|%05g|%G", math.huge, -math.huge, math.huge), #format("%99.99f", -1e308))(
    "inf| -inf|INF", 410
)
expect(format("%c%c|%3c|%-3c|", 72, 0, 65, 66))("H\x00|  A|B  |")
expect(format("%5s|%-5s|%.2s|%5.1s|%2s|%05s", "ab", "ab", "abc", "abc", "abc", "a"))(
    "   ab|ab   |ab|    a|abc|    a"
)
expect(format("%q", 'a"b\\c\nd\re\0f'))("\"a\\\"b\\\\c\\\nd\\re\\000f\"")
expect(format("%*|%*|%*|%*|%*", nil, true, 1e100, -1i, vector.one))(
    "nil|true|1e+100|-1|" .. tostring(vector.one)
)
expect(format("<%*>", setmetatable({}, { __tostring = function() return format("%d", 7) end })))(
    "<7>"
)
expect(format("%s%s", ("x"):rep(600), ("x"):rep(6000)) == ("x"):rep(6600))(true)
refuse(format, "%d")("missing argument #2")
refuse(format, "%d %*", 1)("missing argument #3")
refuse(format, "%d", "x")("invalid argument #2 to 'format' (number expected, got string)")
refuse(format, "%s", {})("invalid argument #2 to 'format' (string expected, got table)")
refuse(format, "%f", 1i)("invalid argument #2 to 'format' (number expected, got integer)")
refuse(format, "%y", 1)("invalid option '%y' to 'format'")
refuse(format, "%5%", 1)("invalid option '%%' to 'format'")
refuse(format, "%5*", 1)("'%*' does not take a form")
refuse(format, "%------d", 1)("invalid format (repeated flags)")
refuse(format, "%100d", 1)("invalid format (width or precision too long)")
refuse(format, "%.100f", 1)("invalid format (width or precision too long)")

-- A `+` takes another route to the same digits.
for _ = 1, 500 do
    local number = -math.random() * 10 ^ math.random(-20, 20)
    local rest = `{math.random(0, 30)}.{math.random(0, 20)}`
    for _, letter in { "e", "f", "g", "G" } do
        expect(format(`%0{rest}{letter}`, number))(format(`%+0{rest}{letter}`, number))
    end
end
