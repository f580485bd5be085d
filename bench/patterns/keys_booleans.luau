-- The results of conditions index tables.

local S = tonumber((...)) or 1

local counts, weights = { [true] = 0, [false] = 0 }, { [true] = 3, [false] = -1 }
for i = 1, 2500000 * S do
    counts[i % 3 == 0] += weights[i % 5 < 2]
end
print(counts[true], counts[false])
