-- Styled text is joined with plain strings through `__concat`.

local S = tonumber((...)) or 1

local Text = {}
local function width(part)
    return if type(part) == "table" then part.width else #part
end
function Text.__concat(left, right)
    return setmetatable({ left = left, right = right, width = width(left) + width(right) }, Text)
end

local name, sum = setmetatable({ width = 5 }, Text), 0
for _ = 1, 240000 * S do
    sum += ("[" .. name .. "] says " .. name .. "!").width
end
print(sum)
