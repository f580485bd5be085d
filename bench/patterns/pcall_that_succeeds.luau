-- Each of several handlers runs under `pcall` or `xpcall`, and none fails.

local S = tonumber((...)) or 1

local handlers, sum = { math.abs, math.sqrt }, 0
for i = 3, 6 do
    handlers[i] = function(x)
        return x % i, i
    end
end
for event = 1, 230000 * S do
    for _, handler in handlers do
        local _, first = pcall(handler, event)
        local _, second = xpcall(handler, debug.traceback, event)
        sum += first + second
    end
end
print(sum)
