-- A short queue takes from the front of a list, and a history inserts at the front.

local S = tonumber((...)) or 1

local queue, history, sum = table.create(100, 1), table.create(30, 0), 0
for i = 1, 700000 * S do
    table.insert(queue, i)
    table.insert(history, 1, table.remove(queue, 1))
    sum += table.remove(history)
end
print(sum)
