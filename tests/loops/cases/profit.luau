-- Ten loops in eight regions. Only `nine` and `shortInside` load, store and may run for long.
-- counts: loops.total=10 regions.loopsVectorized=0
-- counts: regions.count=8 regions.loops=10 regions.depth1=6 regions.depth2=2
-- counts: regions.profitable.count=2 regions.profitable.loops=3 regions.profitable.depth1=1
-- counts: regions.profitable.depth2=1

local function eight(to, from)
    for i = 1, 8 do -- remark: 8 times or fewer
        to[i] = from[i] + 1
    end
end

local function nine(to, from)
    for i = 1, 9 do
        to[2 * i] = from[i] + 1 -- remark: neighbouring items
    end
end

local function eightByThrees(to, from)
    for i = 22, 1, -3 do -- remark: 8 times or fewer
        to[i] = from[i] + 1
    end
end

local function fourFromAnywhere(to, from, n)
    local first = bit32.band(n, 7) + 1
    for i = first, first + 3 do -- remark: 8 times or fewer
        to[i] = from[i] + 1
    end
end

local function triangle(to, from)
    for i = 1, 6 do
        for j = 1, i do -- remark: 8 times or fewer
            to[j] = from[j] + i
        end
    end
end

local function shortInside(to, from, n)
    for i = 1, n do
        for j = 1, 4 do -- remark: 8 times or fewer
            to[i + j] = from[j] + 1
        end
    end
end

local function onlyLoads(_, from, n)
    local sum = 0
    for i = 1, n do -- remark: stores nothing
        sum += from[i]
    end
    return sum
end

local function onlyStores(to, _, n)
    for i = 1, n do -- remark: reads no array
        to[i] = i
    end
end

return { eight, nine, eightByThrees, fourFromAnywhere, triangle, shortInside, onlyLoads, onlyStores }
