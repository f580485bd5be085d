-- Bounding boxes of runs of points, from functions that take and return vectors.

local S = tonumber((...)) or 1

local points, sum = {}, 0
for i = 1, 1000 do
    points[i] = vector.create(i * 37 % 101 / 4, i * 53 % 89 / 4, i * 11 % 97 / 4)
end

local function bounds(first, last)
    if first == last then
        return points[first], points[first]
    end
    local low, high = bounds(first, (first + last) // 2)
    local otherLow, otherHigh = bounds((first + last) // 2 + 1, last)
    return vector.min(low, otherLow), vector.max(high, otherHigh)
end

for i = 1, 60000 * S do
    local low, high = bounds(i % 900 + 1, i % 900 + 32)
    sum += vector.magnitude(vector.ceil(high) - vector.floor(low))
end
print(sum)
