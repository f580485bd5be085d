-- Changes a web of tables and metatables at random, and checks each access, with its caches, against
-- a model that keeps the same data as plain lists.
local seed, rounds = ...
math.randomseed(tonumber(seed) or 1)
local random = math.random

local keys = {"a", "b", "c", "__index", "__newindex", "__len", 0, 1, 2, 3, 4, 7, 40, 0.5, true}

-- Sites whose key is fixed in the source, for the first ten keys.
local getters = {
    function(t) return t.a end,
    function(t) return t.b end,
    function(t) return t.c end,
    function(t) return t.__index end,
    function(t) return t.__newindex end,
    function(t) return t.__len end,
    function(t) return t[0] end,
    function(t) return t[1] end,
    function(t) return t[2] end,
    function(t) return t[3] end,
}
local setters = {
    function(t, v) t.a = v end,
    function(t, v) t.b = v end,
    function(t, v) t.c = v end,
    function(t, v) t.__index = v end,
    function(t, v) t.__newindex = v end,
    function(t, v) t.__len = v end,
    function(t, v) t[0] = v end,
    function(t, v) t[1] = v end,
    function(t, v) t[2] = v end,
    function(t, v) t[3] = v end,
}
local INDEX, NEWINDEX, LEN = 4, 5, 6

local function handler()
    return -1
end

-- A node is {real table, values by key number (false for nil), metatable's node, frozen}.
local nodes, nodeOf = {}, {}
local function newNode(real)
    local node = {real, table.create(#keys, false), false, false}
    for k, key in keys do
        node[2][k] = rawget(real, key) or false
    end
    nodeOf[real] = node
    return node
end

local function metafield(node, k)
    return node[3] and node[3][2][k]
end

-- These two give false first if the access must fail.
local function modelGet(node, k)
    for _ = 1, 100 do
        local next = metafield(node, INDEX)
        if node[2][k] or not next then
            return true, node[2][k] or nil
        elseif next == handler then
            return true, -1
        end
        node = nodeOf[next]
    end
    return false
end

local function modelSet(node, k, value)
    for _ = 1, 100 do
        local next = metafield(node, NEWINDEX)
        if node[2][k] or not next then
            if not node[4] then
                node[2][k] = value or false
            end
            return not node[4]
        elseif next == handler then
            return true
        end
        node = nodeOf[next]
    end
    return false
end

local function anyNode()
    return nodes[random(#nodes)]
end

local function valueFor(k)
    if random(4) == 1 then
        return nil
    elseif k == INDEX or k == NEWINDEX then
        return if random(5) == 1 then handler else anyNode()[1]
    end
    return if k == LEN then handler elseif random(2) == 1 then random(100) else {}
end

local constructors = {
    function() return {} end,
    function() return {a = valueFor(1), b = valueFor(2)} end,
    function() return {__index = valueFor(INDEX)} end,
    function() return {valueFor(8), valueFor(9), c = valueFor(3)} end,
    function() return table.create(3) end,
}

local function getAny(t, key)
    return t[key]
end
local function setAny(t, value, key)
    t[key] = value
end

local function checkWhole(node)
    local real, expected = node[1], 0
    for k, key in keys do
        assert(rawget(real, key) == (node[2][k] or nil), "a key holds the wrong value")
        expected += if node[2][k] then 1 else 0
    end
    for key, value in real do
        assert(node[2][table.find(keys, key)] == value, "iteration gives a wrong pair")
        expected -= 1
    end
    assert(expected == 0, "iteration misses or repeats a key")
    local border = rawlen(real)
    assert((border == 0 or rawget(real, border)) and not rawget(real, border + 1), "no border")
    assert(#real == if metafield(node, LEN) then -1 else border, "the wrong length")
end

for round = 1, tonumber(rounds) or 30000 do
    if round % 1000 == 1 then
        -- The caches outlive the tables and shapes that they have seen.
        nodeOf = {}
        for i = 1, 6 do
            nodes[i] = newNode({})
        end
        if random(2) == 1 then
            collectgarbage()
        end
    end
    local node, action = anyNode(), random(100)
    local real, k = node[1], random(if random(2) == 1 then INDEX else #keys)
    if action <= 55 then
        local ok, value = pcall(random(4) > 1 and getters[k] or getAny, real, keys[k])
        local expectedOk, expected = modelGet(node, k)
        assert(ok == expectedOk and (not ok or value == expected), `a wrong load in round {round}`)
    elseif action <= 78 then
        local value = valueFor(k)
        local ok = pcall(random(4) > 1 and setters[k] or setAny, real, value, keys[k])
        assert(ok == modelSet(node, k, value), `a wrong store in round {round}`)
    elseif action <= 85 then
        checkWhole(node)
    elseif action <= 88 then
        nodes[random(#nodes)] = newNode(constructors[random(#constructors)]())
    elseif action == 89 then
        local copy = newNode(table.clone(real))
        copy[3] = node[3]
        nodes[random(#nodes)] = copy
    elseif node[4] then
        continue
    elseif action <= 94 then
        node[3] = random(5) > 1 and anyNode()
        setmetatable(real, node[3] and node[3][1] or nil)
    elseif action <= 98 then
        local value = valueFor(k)
        rawset(real, keys[k], value)
        node[2][k] = value or false
    elseif action == 99 then
        table.clear(real)
        node[2] = table.create(#keys, false)
    else
        table.freeze(real)
        node[4] = true
    end
end
