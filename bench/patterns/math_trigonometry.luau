-- Angles are turned into coordinates and back.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 1100000 * S do
    local angle = math.rad(i % 360)
    local x, y = math.cos(angle), math.sin(angle)
    sum += math.deg(math.atan2(y, x)) + math.acos(x) + math.asin(y) + math.atan(math.tan(angle / 8))
end
print(sum)
