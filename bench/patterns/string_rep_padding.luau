-- Lines are indented and padded with repeated strings.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 300000 * S do
    local label = tostring(i % 1000)
    sum += #(string.rep("  ", i % 12) .. label .. string.rep(".", 60 - #label))
end
print(sum)
