-- A formula gets a fresh environment for each call, which inherits the globals.

local S = tonumber((...)) or 1

local formula = loadstring("total = price * count + math.floor(tax) return total")
local inherit, sum = { __index = getfenv() }, 0
for i = 1, 1000000 * S do
    setfenv(formula, setmetatable({ price = i, count = 2, tax = 1.5 }, inherit))
    sum += formula()
end
print(sum)
