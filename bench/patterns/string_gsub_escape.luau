-- Text is escaped through a table of replacements, and mostly needs none.

local S = tonumber((...)) or 1

local ESCAPES = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;" }
local texts = { "plain words and nothing else", "a < b && c > d", "name", 'the "best" of all' }
local sum = 0
for i = 1, 250000 * S do
    local escaped, count = texts[i % 4 + 1]:gsub('[<>&"]', ESCAPES)
    sum += #escaped + count
end
print(sum)
