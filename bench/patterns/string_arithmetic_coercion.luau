-- Fields of a text file are used in arithmetic without `tonumber`.

local S = tonumber((...)) or 1

local fields, sum = string.split("12,7.5,300,0.25,42,1e3,8,19", ","), 0
for i = 1, 950000 * S do
    sum += fields[i % 8 + 1] * 2 + fields[i % 5 + 1]
end
print(sum)
