-- A table with a record of what it must hold. The record is keyed by text, so it has no array part
-- and shares none of the table's troubles.
local Trial = require("./trial")

local Mirror = {}
Mirror.__index = Mirror

local OBJECTS = { {}, {}, print }
local NAMES = { "n", "x", "y", "", "a\0b", string.rep("long", 12) }

local function never()
    error("a metamethod was called", 0)
end
-- The library is raw, and so is every access here.
local TRAPS = { __index = never, __newindex = never, __len = never }

local function nameOf(key)
    return if type(key) == "number" then `#{key + 0}` else `{type(key)}:{key}`
end

-- `subject` is the table, which is new if none is given.
function Mirror.new(subject)
    return setmetatable({ subject = subject or {}, keys = {}, values = {} }, Mirror)
end

function Mirror:get(key)
    return self.values[nameOf(key)]
end

-- Changes the record alone.
function Mirror:record(key, value)
    local name = nameOf(key)
    self.keys[name] = if value == nil then nil else key
    self.values[name] = value
end

function Mirror:set(key, value)
    self:record(key, value)
    if getmetatable(self.subject) then
        rawset(self.subject, key, value)
    else
        self.subject[key] = value
    end
end

function Mirror:forget()
    self.keys, self.values = {}, {}
end

function Mirror:isBorder(index)
    return (index == 0 or self:get(index) ~= nil) and self:get(index + 1) == nil
end

-- Asking a table for its length may tidy it, so it is asked only if it has several borders.
function Mirror:length()
    local border, borders = 0, if self:isBorder(0) then 1 else 0
    for _, key in self.keys do
        if type(key) == "number" and key >= 1 and key % 1 == 0 and self:isBorder(key) then
            border, borders = key, borders + 1
        end
    end
    if borders > 1 then
        border = rawlen(self.subject)
        Trial.require(self:isBorder(border), `the length {border} is no border`)
    end
    return border
end

function Mirror:verify()
    local subject, seen = self.subject, {}
    for name, key in self.keys do
        local found = rawget(subject, key)
        if not Trial.isSame(found, self.values[name]) then
            local wanted = Trial.show(self.values[name])
            error(`[{Trial.show(key)}] is {Trial.show(found)}, not {wanted}`, 0)
        end
    end
    for key, value in next, subject do
        local name = nameOf(key)
        if seen[name] or not Trial.isSame(value, self.values[name]) then
            error(`iteration gives [{Trial.show(key)}] = {Trial.show(value)} wrongly or twice`, 0)
        end
        seen[name] = true
    end
    for name, key in self.keys do
        if not seen[name] then
            error(`iteration misses [{Trial.show(key)}]`, 0)
        end
    end
    local length = if getmetatable(subject) then rawlen(subject) else #subject
    Trial.require(self:isBorder(length), `the length {length} is no border`)
    local items = 0
    for index in ipairs(subject) do
        items = index
    end
    Trial.require(self:isBorder(items), `ipairs stops at {items}`)
end

function Mirror.anyValue(random)
    if random:oneIn(4) then
        return random:among(false, true, "s", NAMES[6], 0.5, 0, OBJECTS[1], vector.create(1, 2, 3))
    end
    return random:between(1, 50)
end

function Mirror.anyKey(random, size)
    if random:oneIn(4) then
        return random:among(random:itemOf(NAMES), random:itemOf(OBJECTS), true, 1.5, 0, -1, 2 ^ 40)
    end
    return random:between(1, size + 4)
end

local function anySize(random)
    local power = 2 ^ random:between(0, if random:oneIn(12) then 9 else 5)
    return if random:oneIn(2) then power + random:between(-1, 1) else random:between(0, power)
end

local function fill(self, first, last, step, makeValue)
    for key = first, last, step do
        self:set(key, makeValue())
    end
    return `set {first} to {last} by {step}`
end

-- Each changes the table and says how. `size` is about where its items end.
local CHANGES = {
    function(self, random, size, makeValue)
        return fill(self, size + 1, size + anySize(random), 1, makeValue)
    end,
    function(self, random, size, makeValue)
        local first = size + random:between(2, 6)
        return fill(self, first, first + anySize(random), random:among(1, 1, 2, 3), makeValue)
    end,
    function(self, random, size, makeValue)
        return fill(self, size + anySize(random), random:between(1, size + 2), -1, makeValue)
    end,
    function(self, random, size, makeValue)
        local key = size * random:between(1, 3) + random:among(2, 3, 9, 40, 1000, 100000)
        return fill(self, key, key, 1, makeValue)
    end,
    function(self, random, size, makeValue)
        local key = Mirror.anyKey(random, size)
        self:set(key, makeValue())
        return `set [{Trial.show(key)}]`
    end,
    function(self, random, size)
        local first = random:between(1, size + 1)
        local last = random:among(first, size, random:between(first, size + 1))
        return "un" .. fill(self, first, last, 1, function() return nil end)
    end,
    function(self, random)
        if random:oneIn(3) then
            table.clear(self.subject)
            self:forget()
            return "clear"
        end
        return `take the length, {rawlen(self.subject)}`
    end,
}

function Mirror:change(trial, makeValue)
    local random = trial.random
    local size = 0
    while self:get(size + 1) ~= nil do
        size += 1
    end
    if random:oneIn(6) then
        size += anySize(random)
    end
    trial:note("  " .. random:itemOf(CHANGES)(self, random, size, makeValue or function()
        return Mirror.anyValue(random)
    end))
end

-- A layout that a function has left wrong may only show at the next change.
function Mirror:verifyThroughChanges(trial)
    self:verify()
    if not table.isfrozen(self.subject) then
        self:change(trial)
        self:verify()
    end
end

-- What a long queue or a pool is after most of its items have left.
local function makeDrained(trial, makeValue)
    local random = trial.random
    local size = 2 ^ random:between(6, 12) + random:among(0, 0, -1, 1, random:between(0, 500))
    local isCreated = random:oneIn(2)
    local self = Mirror.new(if isCreated then table.create(size, true) else {})
    for key = 1, if isCreated then 0 else size do
        self.subject[key] = true
    end
    local head, tail = random:among(0, 0, 1, 5), random:among(0, 1, 3, 20)
    local spacing = random:among(7, 50, math.huge)
    for key = 1, size do
        if key <= head or key > size - tail or key % spacing == 0 then
            self:set(key, makeValue())
        else
            self.subject[key] = nil
        end
    end
    trial:note(`{size} items {if isCreated then "created" else "appended"}, then all unset `
        .. `but the first {head}, the last {tail} and one in {spacing}`)
    return self
end

-- Keys in brackets among the items, and perhaps a last item that stands for several values.
local function makeConstructed(trial, makeValue)
    local random, self, values, parts = trial.random, Mirror.new(), {}, {}
    local count, spread = random:between(0, random:among(4, 20)), random:among(0, 0, 1, 3, 20)
    for key = 1, count + spread do
        values[key] = if random:oneIn(6) then nil else makeValue()
        self:record(key, values[key])
        parts[key] = if key <= count then `values[{key}]` else nil
    end
    for _ = 1, random:between(0, 4) do
        local key = random:among(0, count + spread + 1, count + spread + random:between(2, 4))
        values[key] = if values[key] == nil then makeValue() else values[key]
        self:record(key, values[key])
        local text = if random:oneIn(2) then key else `zero + {key}`
        table.insert(parts, random:between(1, #parts + 1), `[{text}] = values[{key}]`)
    end
    if spread > 0 then
        table.insert(parts, `table.unpack(values, {count + 1}, {count + spread})`)
    end
    local source = `\{ {table.concat(parts, ", ")} }`
    trial:note(source)
    self.subject = assert(loadstring(`local values, zero = ... return {source}`))(values, 0)
    return self
end

-- A table with an odd history. `makeValue` gives its values, which are of any type by default.
function Mirror.odd(trial, makeValue)
    local random = trial.random
    makeValue = makeValue or function()
        return Mirror.anyValue(random)
    end
    local size, origin = anySize(random), random:between(1, 6)
    local self
    if random:oneIn(10) then
        self = makeDrained(trial, makeValue)
    elseif origin == 4 then
        self = makeConstructed(trial, makeValue)
    elseif origin == 1 then
        local room = if random:oneIn(8) then random:between(1000, 5000) else size + anySize(random)
        self = Mirror.new(table.create(room))
        trial:note(`table.create({room}), {fill(self, 1, size, 1, makeValue)}`)
    elseif origin == 2 then
        local value = makeValue()
        self = Mirror.new(table.create(size, value))
        for key = 1, size do
            self:record(key, value)
        end
        trial:note(`table.create({size}, {Trial.show(value)})`)
    elseif origin == 3 then
        local items, holes = {}, ""
        self = Mirror.new()
        for key = 1, size do
            items[key] = if random:oneIn(5) then nil else makeValue()
            holes ..= if items[key] == nil then ` {key}` else ""
            self:record(key, items[key])
        end
        self.subject = { table.unpack(items, 1, size) }
        trial:note(`a constructor of {size} items, nil at{holes}`)
    else
        self = Mirror.new()
        trial:note(`a new table, {fill(self, 1, size, 1, makeValue)}`)
    end
    for _ = 1, random:among(0, 1, 1, 2, 3, 5) do
        self:change(trial, makeValue)
    end
    if random:oneIn(10) then
        self.subject = table.clone(self.subject)
        trial:note("  clone")
    end
    if random:oneIn(10) then
        setmetatable(self.subject, TRAPS)
        trial:note("  set a metatable")
    end
    if random:oneIn(14) then
        table.freeze(self.subject)
        trial:note("  freeze")
    end
    return self
end

return Mirror
