-- Requests are stored under a fresh name and removed ten requests later.

local S = tonumber((...)) or 1

local pending, sum = {}, 0
for i = 1, 1000000 * S do
    pending["k" .. i] = i
    sum += pending["k" .. i - 10] or 0
    pending["k" .. i - 10] = nil
end
print(sum)
