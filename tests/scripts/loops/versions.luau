-- A fast version of a loop must do just what the loop does: for every length, however its arrays
-- overlap, and up to the iteration that fails. Each loop here is held to its own body, called once
-- for each index through a coroutine, which no compiler sees through.

local function oneByOne(body, first, last, step, ...)
    for i = first, last, step do
        coroutine.wrap(body)(i, ...)
    end
end

local function bits(value)
    return if type(value) == "number" and value == value then string.pack("d", value) else tostring(value)
end

local function contents(array, length)
    if type(array) == "buffer" then
        return buffer.tostring(array)
    end
    local parts = {}
    for i = 1, length do
        parts[i] = bits(rawget(array, i))
    end
    return table.concat(parts, ",")
end

-- `make` gives the two arrays and an extra argument, afresh each time.
local function check(case, count, make)
    local outcomes = {}
    for side, run in { case.loop, function(n, ...)
        local first, last, step = case.range(n)
        oneByOne(case.body, first, last, step, ...)
    end } do
        local to, from, extra = make()
        local ok = pcall(run, count, to, from, extra)
        outcomes[side] = `{ok} {contents(to, count + 12)} {contents(from, count + 12)}`
    end
    assert(outcomes[1] == outcomes[2], `{case.name} differs for {count} items`)
end

local function upwards(n)
    return 1, n, 1
end

local arrayCases = {
    {
        name = "axpy",
        range = upwards,
        body = function(i, to, from, k) to[i] = k * from[i] + to[i] end,
        loop = function(n, to, from, k)
            for i = 1, n do to[i] = k * from[i] + to[i] end
        end,
    },
    {
        name = "shifted",
        range = upwards,
        body = function(i, to, from, k) to[i + k] = from[i] / 3 + i end,
        loop = function(n, to, from, k)
            for i = 1, n do to[i + k] = from[i] / 3 + i end
        end,
    },
    {
        name = "downwards",
        range = function(n) return n, 1, -1 end,
        body = function(i, to, from, k) to[i] = from[i + k] - i end,
        loop = function(n, to, from, k)
            for i = n, 1, -1 do to[i] = from[i + k] - i end
        end,
    },
    {
        name = "copy",
        range = upwards,
        body = function(i, to, from) to[i + 1] = from[i] end,
        loop = function(n, to, from)
            for i = 1, n do to[i + 1] = from[i] end
        end,
    },
    {
        name = "two stores",
        range = upwards,
        body = function(i, to, from) to[i] = math.floor(to[i]); from[i] = math.max(from[i], -0.0) * from[3] end,
        loop = function(n, to, from)
            for i = 1, n do to[i] = math.floor(to[i]); from[i] = math.max(from[i], -0.0) * from[3] end
        end,
    },
    {
        name = "every other",
        range = function(n) return 1, n, 2 end,
        body = function(i, to, from) to[i] = from[i] + from[i + 1] end,
        loop = function(n, to, from)
            for i = 1, n, 2 do to[i] = from[i] + from[i + 1] end
        end,
    },
}

local function numbers(length)
    local array = table.create(length)
    for i = 1, length do
        array[i] = (i % 7 - 3) / 3
    end
    return array
end

local spoilers = {
    function(to) table.freeze(to) end,
    function(_, from) from[19] = "no number" end,
    function(_, from) from[19] = "12" end,
    function(_, from) from[19] = 0 / 0 end,
    function(to, from) from[19], to[19] = math.huge, -math.huge end,
    function(_, from) from[19] = nil end,
    function(to) to[19] = nil; setmetatable(to, { __index = math.abs, __newindex = error }) end,
    function(_, from) table.clear(from); table.move(numbers(18), 1, 18, 1, from) end,
}

for _, case in arrayCases do
    for count = 0, 35 do
        check(case, count, function() return numbers(50), numbers(50), 2 end)
    end
    for _, extra in { 0, 1, 3, 7, 8, 9, -1, 0.5 } do
        check(case, 37, function()
            local both = numbers(50)
            return both, both, extra
        end)
    end
    for _, spoil in spoilers do
        check(case, 37, function()
            local to, from = numbers(50), numbers(50)
            spoil(to, from)
            return to, from, 1
        end)
    end
end

local function bytesOfSize(size)
    return function(n) return 0, n - size, size end
end

local bufferCases = {
    {
        name = "xor",
        range = bytesOfSize(1),
        body = function(at, to, from, k) buffer.writeu8(to, at + k, bit32.bxor(buffer.readu8(from, at), 90)) end,
        loop = function(n, to, from, k)
            for at = 0, n - 1 do buffer.writeu8(to, at + k, bit32.bxor(buffer.readu8(from, at), 90)) end
        end,
    },
    {
        name = "gain",
        range = bytesOfSize(2),
        body = function(at, to, from, k) buffer.writei16(to, at, buffer.readi16(from, at) * 1.7 ^ k) end,
        loop = function(n, to, from, k)
            for at = 0, n - 2, 2 do buffer.writei16(to, at, buffer.readi16(from, at) * 1.7 ^ k) end
        end,
    },
    {
        name = "floats",
        range = bytesOfSize(4),
        body = function(at, to, from, k) buffer.writef32(to, at, buffer.readf32(from, at + k) / 3) end,
        loop = function(n, to, from, k)
            for at = 0, n - 4, 4 do buffer.writef32(to, at, buffer.readf32(from, at + k) / 3) end
        end,
    },
    {
        name = "unsigned",
        range = bytesOfSize(4),
        body = function(at, to, from) buffer.writeu32(to, at, buffer.readu32(from, at) / 3 + at) end,
        loop = function(n, to, from)
            for at = 0, n - 4, 4 do buffer.writeu32(to, at, buffer.readu32(from, at) / 3 + at) end
        end,
    },
}

local function noise(size)
    local bytes = buffer.create(size)
    for at = 0, size - 1 do
        buffer.writeu8(bytes, at, at * at * 37 + at * 11)
    end
    return bytes
end

for _, case in bufferCases do
    for count = 0, 200, 7 do
        check(case, count, function() return noise(190), noise(180), 0 end)
    end
    for _, extra in { 0, 1, 4, 31, 32, 33, -1, 40 } do
        check(case, 140, function()
            local both = noise(190)
            return both, both, extra
        end)
    end
end
