-- A hot loop over the less common functions of `math` and `bit32`.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 25000000 * S do
    local whole, fraction = math.modf(i / 3)
    sum += whole
        + math.lerp(0, 1, fraction)
        + bit32.replace(i, 1, 3, 2) % 8
        + math.ldexp(1, 2)
        + math.rad(i) * 0
end
print(sum)
