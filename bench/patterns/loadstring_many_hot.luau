-- Many loaded chunks, each of which runs a short loop once.

local S = tonumber((...)) or 1

local HEAD = "local t, s = {}, 0 for j = 1, 1500 do t[j % 8 + 1] = j s += math.floor(j / "
local TAIL = ") + #t end return s > 0 and 1 or 0"
local sum = 0
for i = 1, 4000 * S do
    sum += loadstring(`{HEAD}{i}{TAIL}`)()
end
print(sum)
