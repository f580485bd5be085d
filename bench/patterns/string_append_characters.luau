-- Short strings are built one character at a time, as simple parsers do.

local S = tonumber((...)) or 1

local text, sum = string.rep("a fairly ordinary sentence, with some longer clauses in it;", 20), 0
for _ = 1, 900 * S do
    local current = ""
    for i = 1, #text do
        local char = text:sub(i, i)
        if char == ";" then
            sum += #current
            current = ""
        else
            current ..= char
        end
    end
end
print(sum)
