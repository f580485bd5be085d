-- A voxel world is a table keyed by vectors, and each block looks at its neighbours.

local S = tonumber((...)) or 1

local SIDES = { vector.create(1, 0, 0), vector.create(0, 1, 0), vector.create(0, 0, 1) }
local world, sum = {}, 0
for i = 0, 29999 do
    if i % 5 ~= 0 then
        world[vector.create(i % 32, i // 32 % 32, i // 1024)] = i % 4
    end
end
for _ = 1, 11 * S do
    for position in world do
        for _, side in SIDES do
            sum += (world[position + side] or 0) + (world[position - side] or 0)
        end
    end
end
print(sum)
