local check = require("./modules/check")
local values, opaque = check.values, check.opaque
local note, notes = check.recorder()

local function none() end
local function three() return 1, 2, 3 end
local function pair(a, b) return a, b end

values("1 nil", pair(1))
values("1 2", pair(three()))
values("1 1 2 3", three(), three())
values("nil", none(), none())
values("nil", (none()))
values("1", three() :: any)
values("1", if three then three() else nil)
values("4 1 0", #{ three(), three() }, #{ (three()) }, #{ none() })
values("text nil", pair "text")
values("2 long", #pair { 1, 2 }, (pair [[long]]))

local function varargs(first, ...)
    local a, b = ...
    return select("#", ...), first, (...), b, ...
end
values("0 nil nil nil", varargs())
values("3 1 2 nil 2 nil nil", varargs(1, 2, nil, nil))
values("3 b c", (function(...) return #{ ... }, select(-2, ...) end)("a", "b", "c"))
values("3", (function(...) return ... + select(2, ...) end)(1, 2))
values("x", (function(...) local t = { ..., key = 1 } return t[1], unpack(t, 2) end)("x", "y"))
values("3000", select("#", opaque(opaque(unpack(table.create(3000, 0))))))

local function countDown(n, ...)
    if n == 0 then return ... end
    return countDown(n - 1, n, ...)
end
values("1 2 3 4", countDown(4))

local Account = { nested = {} }
Account.__index = Account
function Account.new(balance) return setmetatable({ balance = balance }, Account) end
function Account:add(...)
    for _, amount in { ... } do self.balance += amount end
    return self
end
function Account.nested:me() return self end
values("17", Account.new(10):add(1):add(three()):add().balance)
assert(Account.nested:me() == Account.nested)
values("AB 2", ("ab"):upper(), (`{12}`):len())

note("callee", pair)(note("a", 1), note("b", 2))
values("callee a b", notes())
do -- A method is looked up after its arguments are evaluated.
    local object = { m = function() return "early" end }
    local function swap() object.m = function() return "late" end end
    values("late", object:m(swap()))
end

do -- A function that only looks like a builtin is called as itself.
    local abs = math.abs and function(...) return "mine", ... end or math.abs
    local floor = opaque(false) and math.floor or pair
    local x = opaque(-1.5)
    values("mine -1.5", abs(x))
    values("-1.5 nil", floor(x))
    values("3 2 -1.5", math.max(three()), math.floor("2.5"), math.min(x, 4, 5, 6, 7))
    values("1 2 3", assert(three()))
    values("", string.byte("", 1))
end

local function depth(n) return if n == 0 then 0 else 1 + depth(n - 1) end
values("5000", depth(5000))

local t = { field = function() end }
function t.dotted() end
values("field dotted new pair", debug.info(t.field, "n"), debug.info(t.dotted, "n"),
    debug.info(Account.new, "n"), debug.info(pair, "n"))
values("1 true", debug.info(varargs, "a"))
