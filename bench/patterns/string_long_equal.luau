-- A linear search among long strings that differ only at their ends.

local S = tonumber((...)) or 1

local paths, sum = {}, 0
for i = 1, 1000 do
    paths[i] = string.rep("/assets/models/characters", 8) .. string.format("%05d", i)
end
for round = 1, 30000 * S do
    local wanted = paths[round % 1000 + 1]
    for _, path in paths do
        if path == wanted then
            sum += 1
        end
    end
end
print(sum)
