-- Nested objects describe themselves through `__tostring`.

local S = tonumber((...)) or 1

local Pair = {}
function Pair:__tostring()
    return "(" .. tostring(self.left) .. " " .. tostring(self.right) .. ")"
end

local sum = 0
for i = 1, 130000 * S do
    local inner = setmetatable({ left = i % 100, right = true }, Pair)
    local outer = setmetatable({ left = inner, right = "end" }, Pair)
    sum += #`value: {outer}` + #string.format("%*", inner)
end
print(sum)
