local function newNode(id)
    return { id = id, parent = nil }
end

local function link(node, parent)
    node.parent = parent
end

local root = newNode(0)
local nodes = table.create(50000)
for _ = 1, 30 do
    for i = 1, 50000 do
        nodes[i] = newNode(i)
    end
    for _, node in nodes do
        link(node, root)
    end
end
print(nodes[1].parent.id)
