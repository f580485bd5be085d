-- What a series of stores leaves in a table, whichever sites make them and whatever those sites
-- have seen before.
local Mirror = require("./mirror")
local Trial = require("./trial")

local NAMES = { "a", "b", "c", "d", "e", "f" }
local CONSTRUCTORS = { "{}", "{}", "{ a = 0 }", "{ b = 0, a = nil, c = 0 }", "{ 0, 0, d = 0 }" }

local function makeHistory(random)
    local history, erasesOneIn = {}, random:among(2, 4, 10)
    local namesOneIn, width = random:among(1, 1, 2), random:among(3, 6, 6, 40)
    for index = 1, random:between(2, random:among(6, 12, 60)) do
        local name = random:between(1, width)
        history[index] = {
            key = if random:oneIn(namesOneIn)
                then NAMES[name] or `field{name}`
                else random:among(random:between(0, 9), random:between(1, 4), 0.5, true),
            value = if random:oneIn(erasesOneIn) then nil else index,
            warmValue = if random:oneIn(5) then nil else index,
        }
    end
    return history
end

-- Each store has a site of its own, and takes its value from a list, so that a site can be warmed
-- with other values. The constructor is apart, so that the compiler cannot size it by the stores.
local function compile(constructor, history)
    local source = `local function new() return {constructor} end `
        .. "return function(values) local t = new() "
    for index, store in history do
        source ..= `t[{Trial.show(store.key)}] = values[{index}] `
    end
    return assert(loadstring(source .. "return t end", "=history"))()
end

local function orderOf(build, history, field)
    local values, order = {}, ""
    for index, store in history do
        values[index] = store[field]
    end
    for key in build(values) do
        order ..= `{key} `
    end
    return order
end

-- `otherOrder` must agree with cold sites. A history that fails is shrunk.
local function compare(trial, otherOrder)
    local constructor, history = trial.random:itemOf(CONSTRUCTORS), makeHistory(trial.random)
    local function differenceIn(stores)
        local cold = orderOf(compile(constructor, stores), stores, "value")
        local other = otherOrder(constructor, stores)
        return other ~= cold and `the order is {other}and at cold sites {cold}`
    end
    local difference = differenceIn(history)
    if not difference then
        return
    end
    for index = #history, 1, -1 do
        local shorter = table.clone(history)
        table.remove(shorter, index)
        local remaining = differenceIn(shorter)
        if remaining then
            history, difference = shorter, remaining
        end
    end
    trial:note(`t = {constructor}`)
    for _, store in history do
        trial:note(`t[{Trial.show(store.key)}] = {store.value} -- warmed with {store.warmValue}`)
    end
    error(difference, 0)
end

local models = {}

models["order.warm"] = function(trial)
    local runs = trial.random:among(1, 3, 12)
    compare(trial, function(constructor, history)
        local build = compile(constructor, history)
        for _ = 1, runs do
            orderOf(build, history, "warmValue")
        end
        return orderOf(build, history, "value")
    end)
end

-- `u` is another name for `t`, and `k` is a small whole number.
local STATEMENTS = {
    "t[#t + 1] = i", "t[#t] = nil", "t[#t + 2] = i", "t[k] = i", "t[k] = nil", "u[k] = nil",
    "u[#u + 1] = i", "t[#t + 1] = none", "t[#t] = none", "t[1] = i", "t[1] = nil", "t[2] = i",
    "t[3] = nil", "t[0] = i", "t.name = i", "t[0.5] = i", "rawset(t, k, i)", "rawset(t, #t, nil)",
    "table.insert(t, i)", "table.insert(t, none)", "table.insert(t, k, i)", "table.remove(t)",
    "table.remove(u, k)", "table.move(t, 1, k, 3)", "table.move(t, 3, k, 1)",
    "if k == 5 then table.clear(t) end", "t = table.clone(t) u = t", "t = { i, none, i } u = t",
    "t = { i, i, none } u = t", "t = {} u = t", "t = table.create(k, none) u = t",
    "t = table.create(k, i) u = t", "t = table.pack(i, none) u = t",
    "for j = 1, k do t[j] = j end", "for j = k, 1, -1 do t[j] = j end",
    "for j = k, #t do t[j] = nil end", "for j = 1, k do t[j] = none end",
}

-- Native code keeps track of a length through the stores of a loop, where no library is called.
models["length.loop"] = function(trial)
    local random, body = trial.random, ""
    local mirror = Mirror.odd(trial)
    if getmetatable(mirror.subject) or table.isfrozen(mirror.subject) then
        return
    end
    for _ = 1, random:between(1, 5) do
        body ..= random:itemOf(STATEMENTS) .. (if random:oneIn(2) then " check(t, #t) " else " ")
    end
    body ..= "local n = #t if t[n + 1] ~= nil or (n > 0 and t[n] == nil) then check(t, n) end"
    local step = random:between(1, 8)
    local source = `for i = 1, 40 do local k = i * {step} % 9 {body} end`
    trial:note(source)
    local loop = assert(loadstring(`local t, u, check, none = ... {source}`, "=loop"))
    loop(mirror.subject, mirror.subject, function(subject, length)
        local isHeld = length == 0 or rawget(subject, length) ~= nil
        if not isHeld or rawget(subject, length + 1) ~= nil then
            error(`the length {length} is no border`, 0)
        end
    end)
end

-- A table that lives for one iteration may never be allocated. Its length must still be a border,
-- and the same as in the first iterations, which were interpreted.
models["length.temporary"] = function(trial)
    local random = trial.random
    local constructor = random:among("{}", "{ i }", "{ i, none }", "{ i, none, i }", "{ none }")
    local body = `local t = {constructor} local u = t `
    for _ = 1, random:between(0, 4) do
        body ..= random:itemOf(STATEMENTS) .. " "
    end
    local source = `for i = 1, 45 do local k = i % 3 * {random:between(1, 3)} {body}`
        .. "local n = #t report(i, n, t[n + 1] == nil and (n == 0 or t[n] ~= nil)) end"
    trial:note(source)
    local lengths = {}
    assert(loadstring(`local report, none = ... {source}`, "=loop"))(function(i, length, isBorder)
        Trial.require(isBorder, `the length {length} is no border in iteration {i}`)
        lengths[i] = length
        Trial.require(i <= 3 or lengths[i - 3] == length, `the length changes in iteration {i}`)
    end)
end

models["length.changes"] = function(trial)
    local mirror = Mirror.odd(trial)
    for _ = 1, 3 do
        mirror:verifyThroughChanges(trial)
    end
end

return models
