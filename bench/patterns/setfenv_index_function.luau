-- A template's environment resolves each name with a function.

local S = tonumber((...)) or 1

local values, sum = { width = 4, height = 5 }, 0
local render = loadstring([[
    local total = 0
    for i = 1, 20 do
        total += math.max(width * i, height) + (margin or 0)
    end
    return total
]])
setfenv(render, setmetatable({}, {
    __index = function(_, name)
        return values[name] or _G[name]
    end,
}))
for i = 1, 17000 * S do
    values.width = i % 9
    sum += render()
end
print(sum)
