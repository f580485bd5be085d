-- Loads of computed keys, which search in line where the interpreter has had to look.

local long = string.rep("k", 300)
local function appended()
    local text = string.rep("k", 290)
    for _ = 1, 10 do
        text ..= "k"
    end
    return text
end

local object, method = {}, function() end
local proxy = newproxy()
local keys = {
    "a", "b", "name7", "name40", "missing", "", long, appended(), long .. "?", "method",
    0, -0, 1, 2, 3, 4, 1000, 7000, -1, 0.5, 2 ^ 31, 2 ^ 32 + 1, 2 ^ 53, 2 ^ 63, -2 ^ 63, 1 / 0,
    0 / 0, true, false, object, {}, method, print, proxy, newproxy(), coroutine.create(print),
    vector.create(1, 2, 3), vector.create(-0, 0, 0), 5i, integer.maxsigned, buffer.create(1),
}

-- Enough keys that some share a bucket with more others than a search in line follows.
local function crowded(target)
    for n = 1, 60 do
        target["name" .. n], target[n * 1000], target[{}] = n, -n, n
    end
    for place, key in keys do
        if key == key and place % 5 ~= 0 then
            target[key] = place
        end
    end
    return target
end
local function emptied(target)
    for place, key in keys do
        if key == key and place % 2 == 1 then
            target[key] = nil
        end
    end
    return target
end

local Class = { method = method, a = "inherited", [1000] = "inherited", [object] = "inherited" }
Class.__index = Class
local record = { a = 1, b = false }
local map = crowded({})
local instance = setmetatable({ b = 2 }, Class)
local tables = {
    record, map, instance, {}, { 1, nil, 3 }, { [0] = "zero", [1000] = 1 }, { [long] = 1 },
    crowded({ 1, 2, a = 1, c = 2 }), emptied(crowded({ a = 1 })), table.freeze(crowded({})),
    setmetatable(emptied(crowded({ a = 1 })), Class), setmetatable({ 1, nil, 3 }, {}),
    setmetatable({ method = print }, Class),
    setmetatable({ 1, nil, 3, a = 1 }, { __index = function(_, key) return type(key) end }),
}

-- Finds a key without hashing it.
local function model(subject, key)
    for other, value in next, subject do
        if other == key then
            return value
        end
    end
    local index = getmetatable(subject) and getmetatable(subject).__index
    return if type(index) == "table" then model(index, key) else index and index(subject, key)
end
local answers = {}
for place, subject in tables do
    answers[place] = {}
    for keyPlace, key in keys do
        answers[place][keyPlace] = model(subject, key)
    end
end

-- Each habit compiles to another search, which must then be right about every table and key.
local habits = {
    { record, "a", "b" }, { record, "a", "missing" }, { map, "name7", "name40" },
    { map, "name7", "absent" }, { tables[8], "a", "name7" }, { instance, "method", "method" },
    { instance, "b", "missing" }, { map, method, true }, { map, method, {} },
    { tables[11], Class, true }, { map, 7000, 9000 }, { map, 7000, 7001 }, { tables[5], 1, 9 },
    { tables[12], 2, 9 },
}
for _, habit in habits do
    local get = loadstring("local subject, key = ... return subject[key]")
    local subject, first, second = table.unpack(habit)
    local firstValue, secondValue = model(subject, first), model(subject, second)
    for _ = 1, 220 do
        assert(get(subject, first) == firstValue and get(subject, second) == secondValue)
    end
    -- The tables whose handler makes the code exit come last.
    for place, other in tables do
        assert(get(other, nil) == model(other, nil))
        for keyPlace, key in keys do
            assert(get(other, key) == answers[place][keyPlace])
        end
    end
end

-- The table changes between two searches of one loop.
local function churn(subject, key, rounds)
    for round = 1, rounds do
        assert(subject[key] == nil)
        subject[key] = round
        assert(subject[key] == round)
        if round % 50 == 0 then
            table.clear(subject)
        elseif round % 2 == 0 then
            rawset(subject, key, nil)
        else
            subject[round + 0.5], subject[key] = true, nil
        end
    end
end
for _, key in { "name", object, 5000 } do
    churn({}, key, 450)
end

-- A store by name is seen by a load of the same name as a key.
local function bump(subject, name)
    local before = subject[name]
    subject.a += 1
    return subject[name] - before
end
for round = 1, 500 do
    assert(bump({ a = round, b = 0 }, if round % 3 == 0 then "b" else "a") == math.sign(round % 3))
end

-- An inherited method is replaced, hidden and uncovered, and a metatable comes late.
local function lookUp(subject, name) return subject[name] end
local function lookUpMissing(subject, name) return subject[name] end
local wanted, bare = method, { a = 1 }
for round = 1, 600 do
    if round == 450 then
        Class.method, wanted = print, print
    elseif round == 480 then
        instance.method, wanted = type, type
    elseif round == 510 then
        instance.method, wanted = nil, print
        setmetatable(bare, Class)
    elseif round == 540 then
        Class.method, wanted = nil, nil
    end
    assert(lookUp(instance, "method") == wanted)
    assert(lookUpMissing(bare, "method") == (if round >= 510 then wanted else nil))
end

-- A new key may have the address of a dead one.
local weak = setmetatable({}, { __mode = "k" })
for round = 1, 600 do
    local key = {}
    assert(weak[key] == nil)
    weak[key] = round
    assert(weak[key] == round)
    if round % 100 == 0 then
        collectgarbage()
    end
end
