-- Lines of a report, with widths, precisions and hexadecimal.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 110000 * S do
    sum += #string.format("%5d %-10s %8.2f %02x %g", i, "item", i / 7, i % 256, i / 4)
end
print(sum)
