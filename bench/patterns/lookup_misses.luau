-- Words are looked up in a small set of keywords, and most are not there.

local S = tonumber((...)) or 1

local KEYWORDS = { ["and"] = 1, ["end"] = 2, ["for"] = 3, ["if"] = 4, ["local"] = 5, self = 6 }
local words, sum = {}, 0
for i = 1, 3000 do
    words[i] = if i % 10 == 0 then "end" else "name" .. i
end
for _ = 1, 2300 * S do
    for _, word in words do
        sum += KEYWORDS[word] or 0
    end
end
print(sum)
