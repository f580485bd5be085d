-- Walking the stack level by level, as loggers and test runners do.

local S = tonumber((...)) or 1

local function descend(n)
    if n == 0 then
        local depth = 1
        while debug.info(depth, "l") do
            depth += 1
        end
        return depth
    end
    return descend(n - 1) + 0
end

local sum = 0
for _ = 1, 70000 do
    sum += descend(40 * S)
end
print(sum)
