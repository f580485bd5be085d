-- Large arrays of positions and velocities are updated in place.

local S = tonumber((...)) or 1

local n, positions, velocities = 200000 * S, {}, {}
for i = 1, n do
    positions[i] = vector.create(i, 0, 0)
    velocities[i] = vector.create(1, 2, 3)
end
for _ = 1, 150 do
    for i = 1, n do
        positions[i] += velocities[i] * 0.5
    end
end
print(positions[n])
