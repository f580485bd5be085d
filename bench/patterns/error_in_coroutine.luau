-- Tasks die of run-time errors, and the scheduler takes their tracebacks.

local S = tonumber((...)) or 1

local function task(input)
    local extra = coroutine.yield()
    return input.amount + extra
end

local sum = 0
for i = 1, 40000 * S do
    local thread = coroutine.create(task)
    coroutine.resume(thread, { amount = if i % 2 == 0 then i else nil })
    local ok, result = coroutine.resume(thread, 1)
    sum += if ok then result elseif #debug.traceback(thread) > 0 then 1 else 0
end
print(sum)
