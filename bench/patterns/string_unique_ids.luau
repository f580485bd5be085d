-- Very many different short strings are made and kept in a set.

local S = tonumber((...)) or 1

local seen, count = {}, 0
for i = 1, 140000 * S do
    local id = "user_" .. i * 7919 % 10000019
    if not seen[id] then
        seen[id] = true
        count += 1
    end
end
print(count)
