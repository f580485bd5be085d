-- A memo table is keyed by long strings that are joined for each lookup.

local S = tonumber((...)) or 1

local memo, sum = {}, 0
for i = 1, 600000 * S do
    local key = "https://api.example.com/v2/inventory/items?owner=" .. i % 300 .. "&page=" .. i % 7
    memo[key] = (memo[key] or 0) + 1
    sum += memo[key]
end
print(sum)
