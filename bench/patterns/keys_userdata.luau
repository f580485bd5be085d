-- Symbols made by `newproxy` are the private keys of ordinary records.

local S = tonumber((...)) or 1

local Kind, Children, Parent = newproxy(), newproxy(), newproxy()
local root, sum = { [Kind] = 0, [Children] = 0 }, 0
for i = 1, 700000 * S do
    local element = { [Kind] = i % 3, [Parent] = root, name = "frame" }
    element[Parent][Children] += 1
    sum += element[Kind] + (element[Children] or 0) + #element.name
end
print(sum + root[Children])
