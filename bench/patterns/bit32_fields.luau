-- Fields of varying position and width are packed into words and read back.

local S = tonumber((...)) or 1

local widths, sum = { 3, 5, 1, 7, 12, 4 }, 0
for i = 1, 950000 * S do
    local word, position = 0, 0
    for _, width in widths do
        word = bit32.replace(word, i + width, position, width)
        position += width
    end
    sum += bit32.extract(word, i % 20, i % 8 + 1) + (if bit32.btest(word, 256) then 1 else 0)
end
print(sum)
