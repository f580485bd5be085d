-- Numbers are turned into text and parsed again, in decimal and hexadecimal.

local S = tonumber((...)) or 1

local colours, sum = { "ff", "7f", "0a", "c8" }, 0
for i = 1, 230000 * S do
    sum += tonumber(tostring(i / 7)) + tonumber(tostring(i)) + tonumber(colours[i % 4 + 1], 16)
    sum += tonumber("n/a") or 0
end
print(sum)
