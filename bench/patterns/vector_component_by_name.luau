-- A k-d tree picks the component of a vector by a name that it computes.

local S = tonumber((...)) or 1

local AXES, points, sum = { "x", "y", "z" }, {}, 0
for i = 1, 1000 do
    points[i] = vector.create(i * 37 % 101, i * 53 % 89, i * 11 % 97)
end
for depth = 1, 3000 * S do
    local axis = AXES[depth % 3 + 1]
    for _, point in points do
        if point[axis] < 45 then
            sum += 1
        end
    end
end
print(sum)
