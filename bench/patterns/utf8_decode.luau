-- Text in several scripts is measured and walked by code point.

local S = tonumber((...)) or 1

local text, sum = string.rep("naïve café Привет 世界 🙂 ", 40), 0
for _ = 1, 3000 * S do
    sum += utf8.len(text)
    for position, code in utf8.codes(text) do
        sum += position + code
    end
end
print(sum)
