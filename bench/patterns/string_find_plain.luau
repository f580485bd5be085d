-- A long text is searched for plain words, of which some are absent.

local S = tonumber((...)) or 1

local text = string.rep("the server accepted the request and then sent the response ", 100)
local words, sum = { "response", "the error", "then", "timeout" }, 0
for i = 1, 14000 * S do
    local position = 1
    repeat
        local first, last = text:find(words[i % 4 + 1], position, true)
        position = last and last + 1
        sum += first or 0
    until not first
end
print(sum)
