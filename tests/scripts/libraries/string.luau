-- The string functions that take no pattern or format.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

expect(
    ("hello"):sub(2, -2), ("hello"):sub(-3), ("hello"):sub(0), ("hello"):sub(4, 2), ("hello"):sub(6)
)("ell", "llo", "hello", "", "")
expect(("hello"):sub(-100, 100), ("hello"):sub(1, -100))("hello", "")
expect(("hello"):sub(2.9, 3.9), string.sub(12345, 2, 3))("el", "23")
refuse(string.sub, "hello")("missing argument #2 to 'sub' (number expected)")
refuse(string.sub, {}, 1)("invalid argument #1 to 'sub' (string expected, got table)")
expect(("abc"):byte())(97)
expect(("abc"):byte(-2, 10))(98, 99)
expect(("abc"):byte(0))()
expect(("abc"):byte(-4))()
expect(("abc"):byte(0, 1))(97)
expect(select("#", ("x"):rep(7000):byte(1, -1)))(7000)
refuse(string.byte, ("x"):rep(9000), 1, -1)("stack overflow (string slice too long)")
expect(string.char(), string.char(0, 255, "65"))("", "\x00\xFFA")
expect(string.char(("ab"):rep(30):byte(1, -1)) == ("ab"):rep(30))(true)
refuse(string.char, 65, 256)("invalid argument #2 to 'char' (invalid value)")
refuse(string.char, -1)("invalid argument #1 to 'char' (invalid value)")
expect(string.len(""), string.len("a\0b"), string.len(1.5))(0, 3, 3)
expect(("@AZ[`az{\xC9"):lower(), ("@AZ[`az{\xE9"):upper(), ("same"):lower())(
    "@az[`az{\xC9", "@AZ[`AZ{\xE9", "same"
)
expect(("aZ-"):rep(15):upper() == ("AZ-"):rep(15), ("aZ-"):rep(15):lower() == ("az-"):rep(15))(
    true, true
)
expect(("a\0b"):reverse(), (""):reverse(), ("ab"):rep(30):reverse() == ("ba"):rep(30))(
    "b\x00a", "", true
)
expect(("ab"):rep(3), ("ab"):rep(0), ("ab"):rep(-1), (""):rep(1e9), ("x"):rep(2, ","))(
    "ababab", "", "", "", "xx"
)
local built = ""
for count = 1, 70 do
    built ..= "abc"
    expect(("abc"):rep(count))(built)
end
refuse(string.rep, "ab", 2 ^ 29 + 1)("resulting string too large")

expect(("a,b,,c,"):split(), (""):split(","), (""):split(""))({ "a", "b", "", "c", "" }, { "" }, {})
expect(("abc"):split(""), ("a--b---c"):split("--"), ("a.b"):split("."))(
    { "a", "b", "c" }, { "a", "b", "-c" }, { "a", "b" }
)

-- A string that is a prefix of a longer one ends where it should, for every function.
local digits = ("0"):rep(200) .. "1"
digits ..= "2"
local longer = digits .. "3"
expect(tonumber(digits), tonumber(digits, 16), integer.fromstring(digits), tonumber(longer))(
    12, 18, 12i, 123
)
expect(digits:find("3"), digits:match(".$"), digits:sub(-1), #digits:upper(), utf8.len(digits))(
    nil, "2", "2", 202, 202
)
