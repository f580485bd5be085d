-- Each value is passed up through twenty generators, one resuming the next.

local S = tonumber((...)) or 1

local source = coroutine.wrap(function()
    for i = 1, math.huge do
        coroutine.yield(i, "tag")
    end
end)
for _ = 1, 20 do
    local inner = source
    source = coroutine.wrap(function()
        while true do
            coroutine.yield(inner())
        end
    end)
end

local sum = 0
for _ = 1, 70000 * S do
    sum += source()
end
print(sum)
