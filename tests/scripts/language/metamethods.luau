local check = require("./modules/check")
local values, opaque, fails = check.values, check.opaque, check.fails
local note, notes = check.recorder()

local meta = { __tostring = function(self) return self.name end }
for _, name in { "add", "sub", "mul", "div", "idiv", "mod", "pow", "concat" } do
    meta["__" .. name] = function(a, b) return `{name}({a},{b})`, "dropped" end
end
function meta.__unm(a) return `unm({a})` end
function meta.__len() return 42 end
function meta.__call(...) return check.show(...), "second" end
local a, b = setmetatable({ name = "a" }, meta), setmetatable({ name = "b" }, meta)

values("add(a,b) sub(a,b) mul(a,b) div(a,b)", a + b, a - b, a * b, a / b)
values("idiv(a,b) mod(a,b) pow(a,b) unm(a) 42", a // b, a % b, a ^ b, -a, #a)
values("add(a,1) sub(a,1) mul(a,1) div(a,1)", a + 1, a - 1, a * 1, a / 1)
values("idiv(a,1) mod(a,1) pow(a,2) pow(a,0.5)", a // 1, a % 1, a ^ 2, a ^ 0.5)
values("add(1,a) sub(1,a) mul(1,a) div(1,a)", 1 + a, 1 - a, 1 * a, 1 / a)
values("idiv(1,a) mod(1,a) pow(1,a) add(nil,a) add(2,a)", 1 // a, 1 % a, 1 ^ a, nil + a, "2" + a)
values("concat(a,xy) xconcat(y,a)", a .. opaque("x") .. "y", "x" .. "y" .. a)
values("concat(a,concat(b,1))", a .. b .. 1)
values("a 1 2 second", a(1, 2))
values("true a second", pcall(a))
values("a b 1 second", setmetatable({ name = "b", m = a }, meta):m(1))

do
    local function compare(name)
        return function(x, y) return note(`{name}({x},{y})`, x.name < y.name and 0 or nil) end
    end
    meta.__lt, meta.__eq = compare("lt"), compare("eq")
    values("true false true false", a < b, a > b, a <= b, a >= b)
    values("lt(a,b) lt(b,a) lt(b,a) lt(a,b)", notes())
    meta.__le = compare("le")
    values("true false le(a,b) le(b,a)", a <= b, a >= b, notes())
    values("true false false eq(a,b) eq(a,b)", a == b, a ~= b, rawequal(a, b), notes())

    -- Both sides must agree on the metamethod.
    local stranger = setmetatable({}, { __eq = compare("other"), __lt = compare("other") })
    values("false false false ", a == stranger, a == {}, a == 1, notes())
    fails("attempt to compare table < table", function() return a < stranger end)
    fails("attempt to compare table < number", function() return a < 1 end)
end

do -- Lookups follow every change to the chain.
    local base = { x = "base" }
    local middle = setmetatable({}, { __index = base })
    local link = { __index = middle }
    local object = setmetatable({}, link)
    local function read()
        for _ = 1, 3 do assert(object.x == object[opaque("x")]) end
        note(tostring(object.x))
    end
    read(); base.x = "changed"
    read(); middle.x = "middle"
    read(); object.x = "own"
    read(); object.x = nil
    read(); middle.x = nil
    read(); link.__index = function(self, key) return self == object and key end
    read(); link.__index = nil
    read(); link.__index = { x = false }
    read(); setmetatable(object, nil)
    read()
    values("base changed middle own middle changed x nil false nil", notes())
end

do
    local link = {}
    local object = setmetatable({ 1, present = 1, absent = nil }, link)
    local function write(v) object.present, object.absent, object[1], object[2] = v, v, v, v end
    write(1); object.absent, object[2] = nil, nil
    function link.__newindex(_, key, value) note(`{key}={value}`) end
    write(2); write(nil); write(3)
    values("absent=2 2=2 absent=nil 2=nil present=3 absent=3 1=3 2=3", notes())
    link.__newindex = {}
    write(4)
    values("4 4 nil", link.__newindex.present, link.__newindex[2], (next(object)))
end

do
    local proxy = newproxy(true)
    local its = getmetatable(proxy)
    its.__index = function(_, key) return function(self) return key, self == proxy end end
    its.__len, its.__add = meta.__len, function() return "sum" end
    values("42 sum name true", #proxy, proxy + 1, proxy:name())
    its.__namecall = function(_, ...) return "namecall", ... end
    values("namecall 1", proxy:name(1))
end

local locked = setmetatable({}, { __metatable = "locked" })
values("locked", getmetatable(locked))
fails("cannot change a protected metatable", setmetatable, locked, {})
fails("'__len' must return a number", function()
    return #setmetatable({}, { __len = function() return "long" end })
end)

local cycle = {}
setmetatable(cycle, { __index = cycle, __newindex = cycle })
fails("'__index' chain too long; possible loop", function() return cycle.x end)
fails("'__newindex' chain too long; possible loop", function() cycle.x = 1 end)
