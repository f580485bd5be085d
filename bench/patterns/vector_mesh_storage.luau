-- A large mesh keeps a position and a normal for each vertex.

local S = tonumber((...)) or 1

local count, positions, normals, sum = 400000 * S, {}, {}, 0
for i = 1, count do
    positions[i] = vector.create(i % 1000, i * 7 % 13, i // 1000)
end
for _ = 1, 7 do
    for i = 2, count - 1 do
        local here = positions[i]
        normals[i] = vector.cross(positions[i + 1] - here, positions[i - 1] - here)
        sum += vector.dot(normals[i], vector.one)
    end
end
print(sum)
