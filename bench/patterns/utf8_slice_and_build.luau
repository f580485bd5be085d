-- Text is cut at a number of characters, taken apart and put together again.

local S = tonumber((...)) or 1

local text, sum = string.rep("Grüße aus 東京 ", 4), 0
for i = 1, 35000 * S do
    local head = text:sub(1, utf8.offset(text, i % 40 + 2) - 1)
    sum += #utf8.char(utf8.codepoint(head, 1, -1))
    for char in head:gmatch(utf8.charpattern) do
        sum += utf8.codepoint(char)
    end
end
print(sum)
