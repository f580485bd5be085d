-- flags: --stress=interrupt
-- A long loop pauses between stretches, for the interrupt callback. No iteration may be lost or
-- repeated there, wherever the loop ends, and whatever it carries round.

local function ramp(length)
    local array = table.create(length)
    for i = 1, length do
        array[i] = i
    end
    return array
end

local function upwards(t, n)
    for i = 1, n do t[i] += i end
end

local function downwards(t, n)
    for i = n, 1, -1 do t[i] += i end
end

local function toLength(t)
    local i = 1
    while i <= #t do
        t[i] += i
        i += 1
    end
end

local function summing(t, n)
    local sum = 0
    for i = 1, n do
        t[i] += i
        sum += t[i]
    end
    assert(sum == n * (n + 1))
end

local function traversing(t)
    for i, value in t do t[i] = value + i end
end

for _, double in { upwards, downwards, toLength, summing, traversing } do
    for n = 1, 9000, 331 do
        local t = ramp(n)
        double(t, n)
        for i = 1, n do assert(t[i] == 2 * i) end
        assert(#t == n)
    end
end

-- An error in a later stretch comes after the same effects.
for _, double in { upwards, toLength, summing } do
    for bad = 5000, 5016 do
        local t = ramp(9000)
        t[bad] = false
        assert(not pcall(double, t, 9000))
        for i = 1, 9000 do
            assert(t[i] == if i < bad then 2 * i elseif i == bad then false else i)
        end
    end
end

local function flip(bytes, n)
    for at = 0, n - 1 do buffer.writeu8(bytes, at, bit32.bxor(buffer.readu8(bytes, at), 255)) end
end

for n = 0, 60000, 1777 do
    local bytes = buffer.create(n + 40)
    flip(bytes, n)
    assert(buffer.tostring(bytes) == string.rep("\255", n) .. string.rep("\0", 40))
end
