-- The least and greatest of a short list, by unpacking it into `math.min` and `math.max`.

local S = tonumber((...)) or 1

local samples, sum = table.create(12, 0), 0
for i = 1, 1800000 * S do
    samples[i % 12 + 1] = i * 7919 % 1000
    sum += math.sqrt(math.max(table.unpack(samples)) - math.min(table.unpack(samples)))
end
print(sum)
