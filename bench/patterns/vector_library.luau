-- A hot loop over the functions of `vector` that work on each component.

local S = tonumber((...)) or 1

local sum, a = vector.zero, vector.create(1.5, -2.5, 3.5)
for i = 1, 10000000 * S do
    local b = a * (i % 7)
    sum = vector.max(vector.min(vector.floor(b), vector.abs(a)), sum) + vector.sign(b) * 0
end
print(sum)
