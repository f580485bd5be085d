-- A lexer takes its input one character at a time, and classifies each by comparing strings.

local S = tonumber((...)) or 1

local source, sum = string.rep("local total_1 = price * (count + 42) -- note\n", 200), 0
for _ = 1, 210 * S do
    for i = 1, source:len() do
        local char = source:sub(i, i)
        if char >= "a" and char <= "z" or char == "_" then
            sum += 1
        elseif char >= "0" and char <= "9" then
            sum += 2
        elseif char == "\n" then
            sum += 3
        end
    end
end
print(sum)
