-- Many coroutines each recurse deeply once, and then wait near the top of their stacks.

local S = tonumber((...)) or 1

local function depthOf(n)
    return if n == 0 then 0 else depthOf(n - 1) + 1
end

local parked, sum = {}, 0
for i = 1, 850 * S do
    parked[i] = coroutine.wrap(function()
        coroutine.yield(depthOf(1000))
        return 1
    end)
    sum += parked[i]()
end
for _, resume in parked do
    sum += resume()
end
print(sum)
