-- Arguments and results pass through several layers of middleware.

local S = tonumber((...)) or 1

local calls, sum = 0, 0
local function after(...)
    calls += 1
    return ...
end

local function handler(a, b, c)
    return a + b, b + (c or 0), a
end
for _ = 1, 6 do
    local inner = handler
    handler = function(...)
        return after(inner(...))
    end
end
for i = 1, 350000 * S do
    local x, y, z = handler(i, 2, 3)
    sum += x + y + z
end
print(sum, calls)
