local check = require("./modules/check")
local values, opaque = check.values, check.opaque

local function callAll(functions)
    local results = {}
    for i, f in functions do results[i] = f() end
    return unpack(results)
end

local function counter(n)
    return function() n += 1 return n end, function() return n end
end
local step, peek = counter(10)
local otherStep = counter(20)
values("11 12 21 12", step(), step(), otherStep(), peek())

do -- Each iteration has its own variables, however it ends.
    local fs = {}
    for i = 1, 2 do table.insert(fs, function() return i end) end
    for i = 3, 4 do table.insert(fs, function() i += 10 return i end) end
    for k, v in { 5, 6 } do table.insert(fs, function() v += k return v end) end
    local n = 0
    while true do
        n += 1
        local mine
        table.insert(fs, function() mine = (mine or 0) + 1 return mine end)
        if n == 1 then continue end
        mine = 7
        break
    end
    repeat
        local mine = n
        n += 1
    until table.insert(fs, function() mine *= 2 return mine end) or n == 4
    values("1 2 13 14 6 8 1 8 4 6", callAll(fs))
    values("1 2 23 24 7 10 2 9 8 12", callAll(fs))
end

do
    local a, fixed = 1, opaque(5)
    local function outer()
        return function() return function() a += fixed return a end end
    end
    local deep = outer()()
    a = 100
    values("105 105", deep(), a)
end

do
    local function factorial(n) return if n < 2 then 1 else n * factorial(n - 1) end
    local isOdd
    local function isEven(n) return n == 0 or isOdd(n - 1) end
    function isOdd(n) return n ~= 0 and isEven(n - 1) end
    local function replaced() return replaced end
    local original = replaced
    replaced = "new"
    local notRecursive = function() return notRecursive end
    values("120 true new nil", factorial(5), isEven(10), original(), notRecursive())
end

do -- Variables outlive an error, and a suspended coroutine shares its own.
    local get
    pcall(function() local x = 1 get = function() return x end x = 2 error("stop") end)
    local resume = coroutine.wrap(function()
        local y = 0
        coroutine.yield(function() y += 5 end)
        return y
    end)
    resume()()
    values("2 5", get(), resume())
end

-- One closure serves where nothing could tell two apart but `==`.
local top = {}
local function plain() return function() end end
local function usingTop() return function() return top end end
local function usingOwn(x) return function() return x end end
values("true true false", plain() == plain(), usingTop() == usingTop(), usingOwn(1) == usingOwn(1))
local chunk = loadstring("local t = ... return function() return t end")
local first, second = chunk("a"), chunk("b")
values("a b", first(), second())
