-- The global functions.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

expect(select("#"))(0)
expect(select("#", nil, nil))(2)
expect(select(2, "a", "b", "c"))("b", "c")
expect(select(-1, "a", "b", "c"))("c")
expect(select(5, "a"))()
expect(select("2", "a", "b"))("b")
refuse(select, 0)("invalid argument #1 to 'select' (index out of range)")
refuse(select, -3, 1, 2)("invalid argument #1 to 'select' (index out of range)")
refuse(select, "x")("invalid argument #1 to 'select' (number expected, got string)")

expect(type(nil), type(1), type(1i), type(vector.one), type(buffer.create(0)), type(newproxy()))(
    "nil", "number", "integer", "vector", "buffer", "userdata"
)
expect(
    typeof(print), typeof(coroutine.create(print)), typeof(setmetatable({}, { __type = "Mine" }))
)("function", "thread", "table")
refuse(type)("missing argument #1")
expect(tostring(-0), tostring(1e21), tostring(1e100), tostring(0.1), tostring(0 / 0))(
    "-0", "1e+21", "1e+100", "0.1", "nan"
)
expect((tostring(vector.create(1, 2.5, -3)):gsub(", 0$", "")), tostring(-5i))("1, 2.5, -3", "-5")
expect(tostring(setmetatable({}, { __tostring = function() return "mine" end })))("mine")
refuse(tostring)("missing argument #1")

expect(tonumber(" 0x10 "), tonumber("1e2"), tonumber("1 2"), tonumber(""), tonumber({}))(
    16, 100, nil, nil, nil
)
expect(tonumber("0x1p+-1"), tonumber("1e+-1"), tonumber("0x1p-1"))(nil, nil, 0.5)
expect(tonumber(nil), tonumber(1i), tonumber("1.5", 10))(nil, nil, 1.5)
expect(tonumber("ff", 16), tonumber(" 11 ", 2), tonumber("Zz", 36), tonumber(11, 2))(
    255, 3, 1295, 3
)
expect(tonumber("2", 2), tonumber("", 2), tonumber("1.5", 16), tonumber("-1", 16))(
    nil, nil, nil, 18446744073709552000
)
refuse(tonumber)("missing argument #1")
refuse(tonumber, "1", 37)("invalid argument #2 to 'tonumber' (base out of range)")
refuse(tonumber, {}, 2)("invalid argument #1 to 'tonumber' (string expected, got table)")

expect(assert(1, nil, 3))(1, nil, 3)
refuse(assert)("missing argument #1")
refuse(assert, false)("assertion failed!")
refuse(assert, nil, "why")("why")
refuse(assert, false, {})("invalid argument #2 to 'assert' (string expected, got table)")
expect(pcall(error))(false, nil)
expect(pcall(error, { 1 }))(false, { 1 })
expect(pcall(error, 12, 0))(false, 12)
local function raise(level)
    error("oops", level)
end
local line = debug.info(1, "l")
local _, blamed = pcall(function() raise(2) end)
expect(blamed)(`{debug.info(1, "s")}:{line + 1}: oops`)
expect(pcall(raise, 1))(false, `{debug.info(1, "s")}:{line - 2}: oops`)
expect(pcall(raise, 0))(false, "oops")
expect(pcall(raise, 100))(false, "oops")

expect(pcall(function() end))(true)
expect(pcall(select, 2, "a", "b", nil))(true, "b", nil)
expect(pcall(pcall, error, "inner"))(true, false, "inner")
expect(pcall(1))(false, "attempt to call a number value")
refuse(pcall)("missing argument #1")
expect(xpcall(select, error, 2, "a", "b", nil))(true, "b", nil)
expect(xpcall(error, string.upper, "loud"))(false, "LOUD")
expect(xpcall(error, error, "twice"))(false, "error in error handling")
refuse(xpcall, print)("missing argument #2 to 'xpcall' (function expected)")
expect(select("#", pcall(table.unpack, {}, 1, 500)))(501)

local guarded = setmetatable({ 1, 2 }, { __index = error, __newindex = error, __len = error })
expect(rawget(guarded, "x"), rawlen(guarded), rawlen("abc"))(nil, 2, 3)
expect(rawset(guarded, "x", 1) == guarded, rawget(guarded, "x"))(true, 1)
expect(rawequal(guarded, guarded), rawequal({}, {}), rawequal(0, -0), rawequal(0 / 0, 0 / 0))(
    true, false, true, false
)
refuse(rawget, {})("missing argument #2")
refuse(rawset, {}, 1)("missing argument #3")
refuse(rawset, {}, nil, 1)("table index is nil")
refuse(rawset, {}, 0 / 0, 1)("table index is NaN")
refuse(rawset, table.freeze({}), 1, 1)("attempt to modify a readonly table")
refuse(rawlen, 1)("invalid argument #1 to 'rawlen' (table or string expected)")
refuse(rawequal, 1)("missing argument #2")

local locked = setmetatable({}, { __metatable = "locked" })
expect(getmetatable(locked), getmetatable({}), getmetatable(1), getmetatable("").__index == string)(
    "locked", nil, nil, true
)
expect(getmetatable(setmetatable(setmetatable({}, {}), nil)))(nil)
refuse(setmetatable, locked, {})("cannot change a protected metatable")
refuse(setmetatable, table.freeze({}), {})("attempt to modify a readonly table")
refuse(setmetatable, {})("missing argument #2 to 'setmetatable' (nil or table expected)")
refuse(setmetatable, {}, 1)(
    "invalid argument #2 to 'setmetatable' (nil or table expected, got number)"
)
expect(getmetatable(newproxy()), getmetatable(newproxy(true)))(nil, {})
refuse(newproxy, 1)("invalid argument #1 to 'newproxy' (nil or boolean expected, got number)")

expect(next({}))(nil)
expect(next({ "a", "b" }, 1))(2, "b")
expect(next({ "a" }, 1))(nil)
refuse(next, {}, "absent")("invalid key to 'next'")
local step, list, start = ipairs({ "a", nil, "c" })
expect(step(list, start))(1, "a")
expect(step(list, 1))()
local visit, map, first = pairs({ key = "value" })
expect(visit(map, first))("key", "value")
refuse(ipairs, nil)("invalid argument #1 to 'ipairs' (table expected, got nil)")
refuse(pairs)("missing argument #1 to 'pairs' (table expected)")

local function readGlobal()
    return answer
end
expect(setfenv(readGlobal, { answer = 42 }) == readGlobal, readGlobal(), getfenv(readGlobal))(
    true, 42, { answer = 42 }
)
expect(getfenv(1) == getfenv(raise), getfenv(0) == getfenv(print))(true, true)
refuse(getfenv, -1)("invalid argument #1 to 'getfenv' (level must be non-negative)")
refuse(getfenv, 100)("invalid argument #1 to 'getfenv' (invalid level)")
refuse(setfenv, print, {})("'setfenv' cannot change environment of given object")
refuse(setfenv, readGlobal)("missing argument #2 to 'setfenv' (table expected)")
expect(gcinfo() > 0, _VERSION, _G._G == _G)(true, "Luau", true)
