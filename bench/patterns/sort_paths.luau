-- Strings with a long common prefix are sorted without a comparator.

local S = tonumber((...)) or 1

local paths, sum = {}, 0
for i = 1, 3000 do
    paths[i] = `game/Workspace/Map/Buildings/District{i % 7}/House{i * 7919 % 10007}`
end
for round = 1, 210 * S do
    local sorted = table.clone(paths)
    table.sort(sorted)
    sum += #sorted[round % 3000 + 1]
end
print(sum)
