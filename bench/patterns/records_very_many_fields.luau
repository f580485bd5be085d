-- A module has 300 named fields, and a hot loop uses those that were defined last.

local S = tonumber((...)) or 1

local source = { "local M = {}" }
for i = 1, 300 do
    table.insert(source, `M.field{i} = {i}`)
end
table.insert(source, "return M")

local function step(module)
    module.field290 = (module.field290 + module.field200 + module.field3) % 1000
    return module.field290 + module.field150 + (module.absent or 0)
end

local module, sum = loadstring(table.concat(source, "\n"))(), 0
for _ = 1, 1700000 * S do
    sum += step(module)
end
print(sum)
