-- What a series of stores leaves in a table, whichever sites make them and whatever those sites have
-- seen before.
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
local function compile(constructor, history, isComputed)
    local source = `local history = ... local function new() return {constructor} end `
        .. "return function(values) local t = new() "
    for index, store in history do
        local key = if isComputed then `history[{index}].key` else Trial.show(store.key)
        source ..= `t[{key}] = values[{index}] `
    end
    return assert(loadstring(source .. "return t end", "=history"))(history)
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

-- `otherOrder` must agree with cold sites whose keys are constants. A history that fails is shrunk.
local function compare(trial, otherOrder)
    local constructor, history = trial.random:itemOf(CONSTRUCTORS), makeHistory(trial.random)
    local function differenceIn(stores)
        local cold = orderOf(compile(constructor, stores, false), stores, "value")
        local other = otherOrder(constructor, stores)
        return other ~= cold and `the order is {other}and at cold sites with constant keys {cold}`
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
        local build = compile(constructor, history, false)
        for _ = 1, runs do
            orderOf(build, history, "warmValue")
        end
        return orderOf(build, history, "value")
    end)
end

models["order.computed"] = function(trial)
    compare(trial, function(constructor, history)
        return orderOf(compile(constructor, history, true), history, "value")
    end)
end

models["length"] = function(trial)
    local mirror = Mirror.odd(trial)
    for _ = 1, 3 do
        mirror:verifyThroughChanges(trial)
    end
end

return models
