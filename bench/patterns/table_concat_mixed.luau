-- Rows of numbers and strings are joined with a separator.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 95000 * S do
    local row = { "row", i }
    for column = 1, 10 do
        row[#row + 1] = if column % 3 == 0 then "n/a" else i % 100 * column
    end
    sum += #table.concat(row, ", ")
end
print(sum)
