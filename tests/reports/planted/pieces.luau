local function join(list)
    local text = ""
    for _, word in list do
        text = text .. word -- expect allocation: for each piece that is appended to `text`
    end
    return text
end

local words = string.split(string.rep("a b c d e f g h i j ", 3), " ")
local total = 0
for i = 1, 100000 do
    words[1] = tostring(i)
    total += #join(words)
end
print(total)
