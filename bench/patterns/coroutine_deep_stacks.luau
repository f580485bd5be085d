-- Many coroutines that allocate and yield from the bottom of deep stacks.

local S = tonumber((...)) or 1

local function down(n)
    if n == 0 then
        while true do
            coroutine.yield({ 1 })
        end
    end
    down(n - 1)
end

local workers, sum = {}, 0
for i = 1, 300 do
    workers[i] = coroutine.wrap(down)
    workers[i](5000)
end
for _ = 1, 8000 * S do
    for _, worker in workers do
        sum += worker()[1]
    end
end
print(sum)
