-- A table in text is split into rows, and the rows into cells.

local S = tonumber((...)) or 1

local rows, sum = {}, 0
for i = 1, 500 do
    rows[i] = `{i},user{i},user{i}@example.com,{i % 90},active,,{i * 3}`
end
local text = table.concat(rows, "\n")
for _ = 1, 210 * S do
    for _, row in text:split("\n") do
        local cells = row:split(",")
        sum += #cells + #cells[3]
    end
end
print(sum)
