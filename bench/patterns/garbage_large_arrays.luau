-- Large temporary arrays are made and dropped in every frame.

local S = tonumber((...)) or 1

local sum = 0
for frame = 1, 3500 * S do
    local depths = table.create(20000, math.huge)
    for i = 1, 20000, 50 do
        depths[i] = frame
    end
    sum += depths[51] + #depths
end
print(sum)
