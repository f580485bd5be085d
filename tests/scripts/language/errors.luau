local check = require("./modules/check")
local values, fails = check.values, check.fails

-- Each runs with n = nil, t = {}, s = "text", x = 1 and v = a vector.
local cases = {
    ["return n + 1"] = "attempt to perform arithmetic (add) on nil and number",
    ["return 1 - t"] = "attempt to perform arithmetic (sub) on number and table",
    ["return t * t"] = "attempt to perform arithmetic (mul) on table",
    ["return s / x"] = "attempt to perform arithmetic (div) on string and number",
    ["return x // n"] = "attempt to perform arithmetic (idiv) on number and nil",
    ["return v % 2"] = "attempt to perform arithmetic (mod) on vector and number",
    ["return true ^ 2"] = "attempt to perform arithmetic (pow) on boolean and number",
    ["return v + 1"] = "attempt to perform arithmetic (add) on vector and number",
    ["return 1i + 1i"] = "attempt to perform arithmetic (add) on integer",
    ["return -t"] = "attempt to perform arithmetic (unm) on table",
    ["return #x"] = "attempt to get length of a number value",
    ["return s .. n"] = "attempt to concatenate string with nil",
    ["return t .. s .. x"] = "attempt to concatenate table with string",
    ["return n < 1"] = "attempt to compare nil < number",
    ["return n > 1"] = "attempt to compare number < nil",
    ["return 1 <= s"] = "attempt to compare number <= string",
    ["return 1 >= s"] = "attempt to compare string <= number",
    ["return t >= x"] = "attempt to compare number <= table",
    ["return v < v"] = "attempt to compare vector < vector",
    ["return n.field"] = "attempt to index nil with 'field'",
    ["return x[1]"] = "attempt to index number with number",
    ["return n[t]"] = "attempt to index nil with table",
    ["return n[s]"] = "attempt to index nil with 'text'",
    ["return v.u"] = "attempt to index vector with 'u'",
    ["return missing.member"] = "attempt to index nil with 'member'",
    ["n.field = 1"] = "attempt to index nil with 'field'",
    ["s.field = 1"] = "attempt to index string with 'field'",
    ["t[n] = 1"] = "table index is nil",
    ["return {[0/0] = 1}"] = "table index is NaN",
    ["n()"] = "attempt to call a nil value",
    ["t()"] = "attempt to call a table value",
    ["t:method()"] = "attempt to call missing method 'method' of table",
    ["s:method()"] = "attempt to call missing method 'method' of string",
    ["n:method()"] = "attempt to index nil with 'method'",
    ["for i = n, 1 do end"] = "invalid 'for' initial value (number expected, got nil)",
    ["for i = 1, t do end"] = "invalid 'for' limit (number expected, got table)",
    ["for i = 1, 2, s do end"] = "invalid 'for' step (number expected, got string)",
    ["for _ in x do end"] = "attempt to iterate over a number value",
    ["return math.abs(t)"] = "invalid argument #1 to 'abs' (number expected, got table)",
    ["assert(n)"] = "assertion failed!",
    ["local function f() return 1 + f() end f()"] = "stack overflow",
}
for source, message in cases do
    local chunk = loadstring("local n, t, s, x, v = ...\n" .. source, "=case")
    values("false case:2: " .. message, pcall(chunk, nil, {}, "text", 1, vector.one))
end

local function lineOf(source)
    local _, message = pcall(loadstring("local t = {} " .. source, "=case"))
    return string.match(message, "^case:(%d+):")
end
values("3 2", lineOf("x = 1 +\n\nt.x"), lineOf("x = 'a' ..\nt.x"))
values("2 1", lineOf("t\n:missing(\n1\n)"), lineOf("t.missing(\n1\n)"))
values("1 2", lineOf("t.a.b = {\n1,\n}"), lineOf("x = {\n[t.k] = 1,\n}"))
values("3", lineOf("local function f()\nerror('', 2) end\nf()"))

local payload = {}
values("true", select(2, pcall(error, payload)) == payload)
values("false nil", pcall(error, nil))
values("false bare", pcall(function() error("bare", 0) end))
values("true false inner", pcall(pcall, error, "inner"))
values("true 1 2", xpcall(check.opaque, error, 1, 2))
values("false <oops>", xpcall(error, function(e) return `<{e}>`, "dropped" end, "oops"))
values("false error in error handling", xpcall(error, function() error("again") end))

-- A handler runs before the stack unwinds.
local function culprit() error("here") end
values("false culprit", xpcall(culprit, function() return debug.info(3, "n") end))

fails("inside", function()
    return setmetatable({}, { __add = function() error("inside") end }) + 1
end)

do -- What was done before an error stays done.
    local sum, t = 0, { 1, 2, {}, 4 }
    assert(not pcall(function() for _, v in t do sum += v end end))
    values("3", sum)
end
