-- 100,000 coroutines, all alive at once, each resumed ten times.
local function worker(sum)
    while true do
        sum += coroutine.yield(sum)
    end
end

local start = os.clock()
local workers = table.create(100_000)
for index = 1, 100_000 do
    workers[index] = coroutine.create(worker)
end
for round = 1, 10 do
    for _, thread in workers do
        local isAlive, sum = coroutine.resume(thread, round)
        assert(isAlive and sum == round * (round + 1) / 2)
    end
end
print(`100,000 coroutines, ms: {(os.clock() - start) * 1000}`)
