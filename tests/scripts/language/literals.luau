local check = require("./modules/check")
local values = check.values

values("255 255 5 1000000 0.5 3 1500 0.015", 0xff, 0XF_F, 0b101, 1_000_000, .5, 3., 1.5e3, 1.5E-2)
values("inf 0 5e-324", 1e400, 1e-400, 5e-324)
values("9007199254740992 18446744073709552000", 9007199254740993, 0x1ffffffffffffffff)
values("1e+21 100000000000000000000 1e-07 0.1 -0", 1e21, 1e20, 1e-7, 0.1, -0)
values("5 -5 -1 9223372036854775807 2", 5i, -5i, 0xffffffffffffffffi, 9223372036854775807i, 0b10i)
values("integer true false", type(1i), 1i == check.opaque(1i), 1i == check.opaque(1))

values("7 8 12 10 13 9 11 92 34 39", string.byte("\a\b\f\n\r\t\v\\\"\'", 1, -1))
values("0 65 6 53 255 65", string.byte("\0\65\0065\xFf\x41", 1, -1))
assert("\u{7f}\u{80}\u{7ff}\u{800}" == "\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80")
assert("\u{ffff}\u{10000}\u{10FFFF}" == "\xef\xbf\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf")
assert("a\z
        b" == "ab")
assert("a\
b" == "a\nb")
assert([[
first\n
]] == "first\\n\n")
assert([==[]]]=]]==] == "]]]=]" and [[]] == "")
--[==[ a comment ]] that goes on
]==] values("after", "after") --[ not a long one

local name, n = "world", 3
values("hello world! 3+1=4", `hello {name}!`, `{n}+1={n + 1}`)
values("nil true -0 1.5", `{nil} {true} {-0} {1.5}`)
values("{a} ` 100% %d", `\{a} \` 100% {"%d"}`)
values("<[3]> 2 A", `<{`[{n}]`}>`, `{#{ 1, 2 }}`, `\u{41}`)
values("1", `{check.opaque(1, 2)}`)
values("string", type(`{n}`))
values("it", `{setmetatable({}, { __tostring = function() return "it" end })}`)
local manyParts = loadstring("local a = ... return `" .. string.rep("{a}-", 90) .. "`")
assert(manyParts(7) == string.rep("7-", 90))

-- Names and keys longer than those that are interned.
local long = string.rep("k", 50)
local t = { kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk = 1, [""] = 2 }
t.kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk += 1
values("2 2", t[long], t[string.sub(long, 51)])
assert(long == "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk")
t[long .. "m"] = function(self) return self end
assert(t:kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkm() == t)
