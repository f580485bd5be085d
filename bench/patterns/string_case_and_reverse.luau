-- Header names are folded to one case, capitalized and reversed.

local S = tonumber((...)) or 1

local names, sum = { "Content-Type", "ACCEPT", "x-forwarded-for", "Level", "User-Agent" }, 0
for i = 1, 350000 * S do
    local lower = names[i % 5 + 1]:lower()
    local title = lower:sub(1, 1):upper() .. lower:sub(2)
    sum += #title + (if lower:reverse() == lower then 1 else 0)
end
print(sum)
