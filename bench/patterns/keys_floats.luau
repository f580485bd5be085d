-- A histogram is keyed by values rounded to a quarter, some of them whole or negative.

local S = tonumber((...)) or 1

local histogram, sum = {}, 0
for i = 1, 2100000 * S do
    local bucket = math.floor((i * 7919 % 2000 - 500) / 5) / 4
    histogram[bucket] = (histogram[bucket] or 0) + 1
end
for bucket, count in histogram do
    sum += bucket * count
end
print(sum)
