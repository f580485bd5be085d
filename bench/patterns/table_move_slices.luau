-- Slices are taken from lists, and lists are joined, with `table.move`.

local S = tonumber((...)) or 1

local source, sum = {}, 0
for i = 1, 200 do
    source[i] = i
end
for i = 1, 550000 * S do
    local first = i % 150 + 1
    local slice = table.move(source, first, first + i % 20, 1, {})
    table.move(source, 1, 4, #slice + 1, slice)
    sum += #slice + slice[1]
end
print(sum)
