-- A loop that reads the size of the heap at every step, while a large heap is live.

local S = tonumber((...)) or 1

local keep, sum = {}, 0
for i = 1, 200000 do
    keep[i] = { i }
end
for i = 1, 1000000 * S do
    keep[i % 1000 + 1] = { i }
    if collectgarbage("count") > 0 and gcinfo() > 0 then
        sum += 1
    end
end
print(sum)
