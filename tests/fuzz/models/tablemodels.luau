-- The table library. A model changes the record of a table, and the function the table itself.
local Mirror = require("./mirror")
local Trial = require("./trial")

local whole, returns, raises = Trial.whole, Trial.returns, Trial.raises
local READ_ONLY = raises("readonly")

local models = {}

models["table.insert"] = function(trial)
    local mirror = Mirror.odd(trial)
    local random, subject = trial.random, mirror.subject
    for _ = 1, random:between(1, 4) do
        local length = mirror:length()
        local value = if random:oneIn(8) then nil else Mirror.anyValue(random)
        local position = random:optionalIndex(length)
        local key = whole(position, length + 1)
        local expected = if table.isfrozen(subject) then READ_ONLY else returns()
        if not expected.error then
            for index = length, if key >= 1 then key else length + 1, -1 do
                mirror:record(index + 1, mirror:get(index))
            end
            mirror:record(key, value)
        end
        if position then
            trial:expect(expected, subject, position, value)
        else
            trial:expect(expected, subject, value)
        end
    end
    mirror:verifyThroughChanges(trial)
end

models["table.remove"] = function(trial)
    local mirror = Mirror.odd(trial)
    for _ = 1, trial.random:between(1, 4) do
        local length = mirror:length()
        local position = trial.random:optionalIndex(length)
        local key = whole(position, length)
        local expected = returns()
        if key >= 1 and key <= length then
            expected =
                if table.isfrozen(mirror.subject) then READ_ONLY else returns(mirror:get(key))
            for index = key, if expected.error then 0 else length do
                mirror:record(index, if index < length then mirror:get(index + 1) else nil)
            end
        end
        if position then
            trial:expect(expected, mirror.subject, position)
        else
            trial:expect(expected, mirror.subject)
        end
    end
    mirror:verifyThroughChanges(trial)
end

models["table.move"] = function(trial)
    local random, source = trial.random, Mirror.odd(trial)
    local target = if random:oneIn(2) then source else Mirror.odd(trial)
    local size = source:length()
    local from = if random:oneIn(3) then 1 else random:index(size)
    local to = random:among(size, random:index(size), random:between(0, size), size + 3000)
    local at = random:among(1, target:length() + 1, random:index(target:length()), from // 2 + 2)
    local first, last, destination = whole(from), whole(to), whole(at)
    local count, expected = last - first + 1, returns(target.subject)
    if count > 2 ^ 31 - 1 then
        expected = raises("too many elements to move")
    elseif count > 0 and destination + count - 1 > 2 ^ 31 - 1 then
        expected = raises("destination wrap around")
    elseif count > 0 and table.isfrozen(target.subject) then
        expected = READ_ONLY
    elseif count > 1e6 and math.abs(destination) < 1e4 then
        return -- It may make room for the whole range, and overflow.
    elseif count > 0 then
        local function isWithin(key, start)
            return type(key) == "number" and key % 1 == 0 and key >= start and key < start + count
        end
        local moved = Mirror.new()
        for name, key in source.keys do
            if isWithin(key, first) then
                moved:record(key - first + destination, source.values[name])
            end
        end
        for _, key in target.keys do
            if isWithin(key, destination) then
                target:record(key, nil)
            end
        end
        for name, key in moved.keys do
            target:record(key, moved.values[name])
        end
    end
    local other = if target == source and random:oneIn(2) then nil else target.subject
    trial:expect(expected, source.subject, from, to, at, other)
    source:verify()
    target:verifyThroughChanges(trial)
end

models["table.concat"] = function(trial)
    local random = trial.random
    local hasNumbers = random:oneIn(2)
    local mirror = Mirror.odd(trial, function()
        if hasNumbers and random:oneIn(3) then
            return if random:oneIn(30) then true else random:between(-9, 9) / 2
        end
        return random:among("", "a", "\0", "word", string.rep("x", 39) .. random:between(1, 99))
    end)
    local length = mirror:length()
    local separator = random:among(nil, "", ", ", "\0", 7)
    local from = if random:oneIn(2) then nil else random:index(length)
    local to = if random:oneIn(2) then nil else random:index(length)
    local text, expected = "", nil
    for index = whole(from, 1), whole(to, length) do
        local item = mirror:get(index)
        if item == nil or item == true then
            expected = raises(`at index {index} in table for 'concat'`)
            break
        end
        text ..= item .. (if index < whole(to, length) then separator or "" else "")
    end
    trial:expect(expected or returns(text), mirror.subject, separator, from, to)
    mirror:verify()
end

models["table.unpack"] = function(trial)
    local mirror = Mirror.odd(trial)
    local length = mirror:length()
    local isWhole = trial.random:oneIn(3)
    local from = if isWhole then nil else trial.random:optionalIndex(length)
    local to = if isWhole then nil else trial.random:optionalIndex(length)
    local first = whole(from, 1)
    local expected = { n = math.max(whole(to, length) - first + 1, 0) }
    if expected.n > 8000 then
        expected = raises("too many results to unpack")
    elseif expected.n > 7900 then
        return -- The limit counts what is on the stack already.
    end
    for index = 1, expected.n or 0 do
        expected[index] = mirror:get(first + index - 1)
    end
    if isWhole then
        trial:expect(expected, mirror.subject)
    else
        trial:expect(expected, mirror.subject, from, to)
    end
    mirror:verify()
end

models["table.pack"] = function(trial)
    local random, items, mirror = trial.random, {}, Mirror.new()
    local count = random:between(0, random:among(3, 20, 300))
    for index = 1, count do
        items[index] = if random:oneIn(4) then nil else Mirror.anyValue(random)
        mirror:record(index, items[index])
    end
    mirror:record("n", count)
    mirror.subject = trial:result(table.unpack(items, 1, count))
    mirror:verifyThroughChanges(trial)
end

models["table.create"] = function(trial)
    local random = trial.random
    local count = random:between(-1, random:among(3, 20, 600)) + random:among(0, 0, 0.5)
    local value = if random:oneIn(3) then nil else Mirror.anyValue(random)
    if whole(count) < 0 then
        return trial:expect(raises("size out of range"), count, value)
    end
    local mirror = Mirror.new(trial:result(count, value))
    for index = 1, whole(count) do
        mirror:record(index, value)
    end
    mirror:verifyThroughChanges(trial)
end

models["table.find"] = function(trial)
    local random = trial.random
    local mirror, calls, changeAt = nil, 0, random:between(1, 6)
    local class = {}
    function class.__eq(left, right)
        calls += 1
        if calls == changeAt and not table.isfrozen(mirror.subject) then
            mirror:change(trial)
        end
        return left.id == right.id
    end
    local hasObjects = random:oneIn(3)
    local function makeValue()
        return if hasObjects
            then setmetatable({ id = random:between(1, 12) }, class)
            else Mirror.anyValue(random)
    end
    mirror = Mirror.odd(trial, makeValue)
    local wanted, from = makeValue(), random:optionalIndex(mirror:length())
    local index = whole(from, 1)
    if index < 1 then
        return trial:expect(raises("index out of range"), mirror.subject, wanted, from)
    end
    -- The items that are compared before the change are those of the record as it is now.
    local function isWanted(item)
        return if hasObjects then type(item) == "table" and item.id == wanted.id else item == wanted
    end
    local compared = 0
    while mirror:get(index) ~= nil and not isWanted(mirror:get(index)) do
        compared += 1
        if hasObjects and compared == changeAt then
            break
        end
        index += 1
    end
    local isInterrupted = hasObjects and compared == changeAt
    local isFound = mirror:get(index) ~= nil
    local found = trial:result(mirror.subject, wanted, from)
    if isInterrupted then
        repeat
            index += 1
        until mirror:get(index) == nil or isWanted(mirror:get(index))
        isFound = mirror:get(index) ~= nil
    end
    local expected = if isFound then index else nil
    Trial.require(found == expected, `it gives {found}, not {expected}`)
    mirror:verify()
end

models["table.clear"] = function(trial)
    local mirror = Mirror.odd(trial)
    local isFrozen = table.isfrozen(mirror.subject)
    trial:expect(if isFrozen then READ_ONLY else returns(), mirror.subject)
    if not isFrozen then
        mirror:forget()
    end
    mirror:verifyThroughChanges(trial)
end

local function protect(trial, mirror)
    local protects = trial.random:oneIn(10) and not table.isfrozen(mirror.subject)
    if protects then
        setmetatable(mirror.subject, { __metatable = "locked" })
    end
    return protects
end

models["table.clone"] = function(trial)
    local mirror = Mirror.odd(trial)
    if protect(trial, mirror) then
        return trial:expect(raises("protected metatable"), mirror.subject)
    end
    local copy = Mirror.new(trial:result(mirror.subject))
    for name, key in mirror.keys do
        copy:record(key, mirror.values[name])
    end
    Trial.require(getmetatable(copy.subject) == getmetatable(mirror.subject), "another metatable")
    Trial.require(not table.isfrozen(copy.subject), "the clone is frozen")
    copy:verifyThroughChanges(trial)
    mirror:verifyThroughChanges(trial)
    copy:verify()
end

models["table.freeze"] = function(trial)
    local mirror = Mirror.odd(trial)
    local subject = mirror.subject
    if protect(trial, mirror) then
        return trial:expect(raises("protected metatable"), subject)
    end
    local expected = if table.isfrozen(subject) then raises("already frozen") else returns(subject)
    trial:expect(expected, subject)
    local key = Mirror.anyKey(trial.random, mirror:length())
    local function store()
        subject[key] = 1
    end
    Trial.require(not pcall(store) and not pcall(rawset, subject, key, 1), "it can be written")
    mirror:verify()
end

models["table.isfrozen"] = function(trial)
    local mirror = Mirror.odd(trial)
    local isWritable = pcall(rawset, mirror.subject, 1, mirror:get(1))
    trial:expect(returns(not isWritable), mirror.subject)
    mirror:verify()
end

models["table.getn"] = function(trial)
    local mirror = Mirror.odd(trial)
    trial:expect(returns(mirror:length()), mirror.subject)
    mirror:verifyThroughChanges(trial)
end

models["table.maxn"] = function(trial)
    local mirror, greatest = Mirror.odd(trial), 0
    for _, key in mirror.keys do
        greatest = if type(key) == "number" and key > greatest then key else greatest
    end
    trial:expect(returns(greatest), mirror.subject)
    mirror:verify()
end

models["table.foreachi"] = function(trial)
    local random, mirror = trial.random, Mirror.odd(trial)
    local length, visits = mirror:length(), 0
    if length > 2000 then
        return
    end
    local stop, changeAt = random:between(1, 2 * length + 1), random:between(1, length + 1)
    local expected = if stop <= length then returns(false) else returns()
    trial:expect(expected, mirror.subject, function(key, value)
        visits += 1
        Trial.require(key == visits and Trial.isSame(value, mirror:get(key)), `a wrong item {key}`)
        if key == changeAt and not table.isfrozen(mirror.subject) then
            mirror:change(trial)
        end
        return if key == stop then false else nil
    end)
    Trial.require(visits == math.min(stop, length), `it makes {visits} calls`)
    mirror:verify()
end

-- A traversal may assign to the keys that exist, nil included.
models["table.foreach"] = function(trial)
    local random, mirror, visited = trial.random, Mirror.odd(trial), Mirror.new()
    local changes = random:oneIn(2) and not table.isfrozen(mirror.subject)
    local length = mirror:length()
    trial:expect(returns(), mirror.subject, function(key, value)
        Trial.require(visited:get(key) == nil, `it visits [{Trial.show(key)}] twice`)
        Trial.require(Trial.isSame(value, mirror:get(key)), `a wrong value at [{Trial.show(key)}]`)
        visited:record(key, true)
        local other = if random:oneIn(2) then key else Mirror.anyKey(random, length)
        if changes and mirror:get(other) ~= nil then
            mirror:set(other, if random:oneIn(2) then nil else Mirror.anyValue(random))
            length = math.min(rawlen(mirror.subject), 1000)
        end
    end)
    for _, key in mirror.keys do
        Trial.require(visited:get(key), `it misses [{Trial.show(key)}]`)
    end
    mirror:verifyThroughChanges(trial)
end

local function insertionSort(mirror, length, isBefore)
    local items = {}
    for index = 1, length do
        local item, place = mirror:get(index), index
        while place > 1 and isBefore(item, items[place - 1]) do
            items[place] = items[place - 1]
            place -= 1
        end
        items[place] = item
    end
    for index, item in items do
        mirror:record(index, item)
    end
end

-- With holes, an invalid order or a comparator that changes the table, any outcome will do as long
-- as the table stays sound and gains no value from nowhere.
local function sortUnruly(trial, mirror)
    local random, known, calls = trial.random, Mirror.new(), 0
    for _, value in mirror.values do
        known:record(value, true)
    end
    known:record(-1, true)
    local changeAt, lies = random:between(1, 20), random:oneIn(3)
    trial:note(`table.sort with a comparator that {if lies then "lies and " else ""}changes it`)
    trial:call(0, mirror.subject, function(left, right)
        calls += 1
        if calls == changeAt then
            mirror:change(trial, function() return -1 end)
        end
        return if lies then random:oneIn(2) else tostring(left) < tostring(right)
    end)
    mirror:forget()
    for key, value in next, mirror.subject do
        Trial.require(known:get(value), `it makes up the value {Trial.show(value)}`)
        mirror:record(key, value)
    end
end

models["table.sort"] = function(trial)
    local random = trial.random
    local prefix = random:among(nil, nil, "", "a\0", string.rep("p", 45))
    local spread = random:among(3, 999)
    local mirror = Mirror.odd(trial, function()
        return if prefix then prefix .. random:between(1, spread) else random:between(1, spread) / 2
    end)
    local length, items = mirror:length(), 0
    while mirror:get(items + 1) ~= nil do
        items += 1
    end
    if table.isfrozen(mirror.subject) then
        trial:expect(READ_ONLY, mirror.subject)
    elseif items < length or random:oneIn(3) then
        sortUnruly(trial, mirror)
    else
        local function ascends(left, right) return left < right end
        local function descends(left, right) return left > right end
        local comparator = random:among(nil, ascends, descends)
        insertionSort(mirror, length, comparator or ascends)
        trial:expect(returns(), mirror.subject, comparator)
    end
    mirror:verifyThroughChanges(trial)
end

return models
