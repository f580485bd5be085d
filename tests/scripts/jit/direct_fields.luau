-- Fields that native code expects in the table's own cell, until one of its layout outgrows that.

local ROUNDS, LATE = 600, 500

-- One outgrown table marks its layout for good, so each case has names of its own.
local cases = 0
local function case(source)
    cases += 1
    local renamed = source:gsub("%f[%w_]_(%l)%f[%W]", `%1{cases}`)
    assert(loadstring(renamed))(ROUNDS, LATE)
end

-- Every round grows a table, so that native code is still running when one has no room.
local growths = {
    "record._c = 3 record._d = 4 record._e = 5",
    "grow(record)",
    "coroutine.wrap(grow)(record)",
    "growing[record] = 1",
    "local _ = growing + record",
    "table.sort({ record, record }, grow)",
    "assert(not pcall(function() grow(record) error() end))",
    "grow(record) record = table.clone(record)",
}
for _, growth in growths do
    case([[
        local ROUNDS, LATE = ...
        local function grow(record) record._c = 3 record._d = 4 record._e = 5 end
        local function growOperand(_, record) grow(record) end
        local growing = setmetatable({}, { __newindex = growOperand, __add = growOperand })
        -- A constructor learns what room its tables need, while a clone has none to spare.
        local tight = { [LATE] = table.clone({ _a = 0, _b = 0 }) }
        local function run(last)
            for round = 1, ROUNDS do
                local record = tight[round] or { _a = 0, _b = 0 }
                assert(last._a == round - 1)
                ]] .. growth .. [[

                record._a = last._a + 1
                assert(rawget(record, "_a") == round and record._c + record._d + record._e == 12)
                last = record
            end
        end
        run({ _a = 0, _b = 0, _c = 3, _d = 4, _e = 5 })
    ]])
end

-- The reader waits further down the stack, or in another thread.
case([[
    local ROUNDS, LATE = ...
    local reader = coroutine.wrap(function(record)
        while true do
            record._a += 1
            record = coroutine.yield(record._a + record._c)
        end
    end)
    local record = { _a = 0, _b = 0, _c = 0.5 }
    for round = 1, ROUNDS do
        if round == LATE then
            record = table.clone({ _a = -1, _b = -1 })
            record._c = 0.5
            record._a = round - 1
        end
        assert(reader(record) == round + 0.5)
    end
]])

-- A table that outgrew its cell at a shorter layout gets the reader's without moving again.
case([[
    local ROUNDS, LATE = ...
    local Class = {}
    Class.__index = Class
    function Class:sum() return self._a + self._d end
    local object = setmetatable({ _a = 1, _b = 2, _c = 3, _d = 4 }, Class)
    for round = 1, ROUNDS do
        if round >= LATE then
            object = setmetatable(table.clone({ _a = -1, _b = -1 }), Class)
            object._c = 3
            object._d = 4
        end
        object._a = round
        assert(object:sum() == round + 4)
    end
]])

-- One field, reached at its fixed place, by a computed key, and by a site of many shapes.
case([[
    local ROUNDS = ...
    local record, others = { _a = 0, _b = 0 }, {}
    for count = 1, 9 do
        others[count] = loadstring(`return \{ other{count} = 0, _a = 0 }`)()
    end
    local function change(known, any, name)
        local before = known._a
        any._a = before + 1
        local between = known._a
        known._a = between + 10
        return between - before, any[name] - before
    end
    for round = 1, ROUNDS do
        local isSame = round % 2 == 0
        local first, second = change(record, if isSame then record else others[round % 9 + 1], "_a")
        assert(first == (if isSame then 1 else 0) and second == (if isSame then 11 else 1))
    end
]])

-- A constructor whose tables come to need more room, then less, and then more again.
case([[
    local function make(n, isLarge)
        local record = { _a = n }
        if isLarge then
            record._b, record._c, record._d, record._e, record._f = 1, 2, 3, 4, 5
            for place = 1, 9 do
                record[place] = place
            end
        end
        return record
    end
    local recent = {}
    for n = 1, 12000 do
        local isLarge = n // 3000 % 2 == 1 or n > 10000
        local record = make(n, isLarge)
        recent[n % 8] = record
        assert(record._a == n and record._f == (if isLarge then 5 else nil))
        assert(#record == (if isLarge then 9 else 0) and (n < 8 or recent[(n + 1) % 8]._a == n - 7))
    end
]])
