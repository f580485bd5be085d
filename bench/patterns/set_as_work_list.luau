-- Work is taken from a set with `next` until it is empty.

local S = tonumber((...)) or 1

local tasks, sum = {}, 0
for i = 1, 2000 do
    tasks[i] = { cost = i % 10 }
end
for _ = 1, 85 * S do
    local dirty = {}
    for _, task in tasks do
        dirty[task] = true
    end
    local task = next(dirty)
    while task do
        dirty[task] = nil
        sum += task.cost
        task = next(dirty)
    end
end
print(sum)
