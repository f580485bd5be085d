-- An output string grows, and is searched at its end after each piece.

local S = tonumber((...)) or 1

local sum = 0
for _ = 1, 400 * S do
    local out = ""
    for i = 1, 300 do
        out ..= if i % 7 == 0 then "end\n" else "word"
        if not out:find("%s$", -1) then
            out ..= " "
        end
    end
    sum += #out
end
print(sum)
