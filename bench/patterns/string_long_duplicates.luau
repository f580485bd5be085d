-- Very many copies of a few long strings are kept.

local S = tonumber((...)) or 1

local rows, sum = {}, 0
local base = string.rep("lorem ipsum ", 20)
for i = 1, 1000000 * S do
    rows[i] = base .. (i % 50)
    sum += #rows[i]
end
print(sum)
