-- One constructor makes a few records with dozens of fields, and then very many with two.

local S = tonumber((...)) or 1

local source = { "local node = ..." }
for i = 1, 60 do
    table.insert(source, `node.setting{i} = {i}`)
end
local configure = loadstring(table.concat(source, "\n"))

local function newNode(id)
    local node = {}
    node.id = id
    node.weight = id % 7
    return node
end

local nodes, sum = {}, 0
for i = 1, 400000 * S do
    nodes[i] = newNode(i)
    if i <= 3 then
        configure(nodes[i])
    end
    sum += nodes[i].weight
end
print(sum)
