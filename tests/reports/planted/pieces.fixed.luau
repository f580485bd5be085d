local words = string.split(string.rep("a b c d e f g h i j ", 3), " ")
local total = 0
for i = 1, 100000 do
    words[1] = tostring(i)
    total += #table.concat(words)
end
print(total)
