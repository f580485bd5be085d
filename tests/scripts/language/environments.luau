local check = require("./modules/check")
local values = check.values

local function sandbox(source, environment)
    return setfenv(loadstring(source), environment)
end

do
    local environment = { x = 1 }
    local inner = sandbox("y = x + 1 return function() return x, print end", environment)()
    values("2 nil 1 nil", environment.y, y, inner())
    assert(getfenv(inner) == environment)
    environment.x = 5
    values("5 nil", inner())
end

do -- Imports and builtins follow the environment.
    local chunk = loadstring("return math.abs(-1), (type(1)), version")
    values("1 number nil", chunk())
    setfenv(chunk, { math = { abs = tostring }, type = function() return "mine" end, version = 2 })
    values("-1 mine 2", chunk())
    getfenv(chunk).math.abs = math.sign
    getfenv(chunk).version = 3
    values("-1 mine 3", chunk())
end

do -- A change takes effect in the running function, and not in closures made before.
    marker = "outer"
    local function switch()
        local function before() return marker end
        setfenv(1, { marker = "inner" })
        return marker, before(), (function() return marker end)()
    end
    values("inner outer inner", switch())

    local function redirectCaller() setfenv(2, { marker = "redirected" }) end
    values("outer redirected", (function()
        local seen = {}
        for i = 1, 2 do
            seen[i] = marker
            redirectCaller()
        end
        return seen[1], seen[2]
    end)())
end

do
    local function make() return function() return marker end end
    local first, second = make(), make()
    setfenv(first, { marker = "own" })
    values("own outer", first(), second())
end

do
    local note, notes = check.recorder()
    sandbox("a = b; c.d = e", setmetatable({}, {
        __index = function(_, name) return note("get " .. name, {}) end,
        __newindex = function(_, name) note("set " .. name) end,
    }))()
    values("get b set a get c get e", notes())
    check.fails("attempt to modify a readonly table", sandbox("a = 1", table.freeze({})))
end

local counting = sandbox("local n = 0 for _ in pairs({1, 2}) do n += 1 end return n", {
    pairs = function() return string.gmatch("abc", ".") end,
})
values("3", counting())
