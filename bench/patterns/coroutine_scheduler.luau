-- A scheduler resumes thousands of tasks, which wait inside `pcall` and are sometimes cancelled.

local S = tonumber((...)) or 1

local function work(id)
    for step = 1, 20 do
        pcall(coroutine.yield, step + id % 3)
    end
    return 0
end

local tasks, sum = {}, 0
for frame = 1, 160 * S do
    for id = 1, 3000 do
        if not tasks[id] or coroutine.status(tasks[id]) == "dead" then
            tasks[id] = coroutine.create(work)
        end
        sum += select(2, coroutine.resume(tasks[id], id))
        if (id + frame) % 50 == 0 then
            coroutine.close(tasks[id])
        end
    end
end
print(sum)
