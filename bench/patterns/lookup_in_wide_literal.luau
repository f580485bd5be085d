-- A table of a hundred names, written as a literal, is asked for names that come from data.

local S = tonumber((...)) or 1

local entries, words, sum = {}, {}, 0
for i = 1, 100 do
    entries[i] = `entity{i} = {i}`
end
local codes = loadstring("return {" .. table.concat(entries, ", ") .. "}")()
for i = 1, 2000 do
    words[i] = "entity" .. (if i % 2 == 0 then i % 100 + 1 else i)
end
for _ = 1, 3500 * S do
    for _, word in words do
        sum += codes[word] or 0
    end
end
print(sum)
