-- Eight profitable regions of one loop each; the last three are vectorized.
-- counts: loops.total=8 regions.loopsVectorized=3
-- counts: regions.count=8 regions.loops=8 regions.depth1=8
-- counts: regions.profitable.count=8 regions.profitable.loops=8 regions.profitable.depth1=8

local function recurrence(to, from, n)
    for i = 2, n do
        to[i] = to[i - 1] * 0.5 + from[i] -- remark: a nearby iteration writes
    end
end

local function runningSum(to, from, n)
    local sum = 0.5
    for i = 1, n do
        sum += from[i] -- remark: a value from the one before
        to[i] = sum
    end
end

local function sumInMemory(to, from, n)
    for i = 1, n do
        to[1] += from[i] -- remark: the same place
    end
end

local function sine(to, from, n)
    for i = 1, n do
        to[i] = math.sin(from[i]) -- remark: no vector form
    end
end

local function storesSometimes(to, from, n)
    for i = 1, n do
        if from[i] > i % 2 then
            to[i] = 0 -- remark: only some iterations
        end
    end
end

local function readsAhead(to, from, n)
    for i = 1, n do
        to[i] = to[i + 1] * 0.5 + from[i]
    end
end

local function readsFarBehind(to, _, n)
    for i = 9, n + 9 do
        to[i] = to[i - 8] + 1
    end
end

local function clips(to, from, n)
    for i = 1, n do
        local x = from[i] * 0.75
        if x > 2 then
            x = 2
        elseif x < 1 then
            x = 1
        end
        to[i] = x
    end
end

return { recurrence, runningSum, sumInMemory, sine, storesSometimes, readsAhead, readsFarBehind, clips }
