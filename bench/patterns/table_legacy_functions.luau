-- Old code walks tables with `foreach` and `foreachi`, and sizes them with `getn` and `maxn`.

local S = tonumber((...)) or 1

local list, prices, sum = table.create(20, 3), { apple = 2, pear = 3, plum = 5, fig = 7 }, 0
local function add(_, value)
    sum += value
end

for _ = 1, 80000 * S do
    table.foreachi(list, add)
    table.foreach(prices, add)
    sum += table.getn(list) + table.maxn(list)
end
print(sum)
