-- Nodes hold their children as items and their attributes as fields of the same table.

local S = tonumber((...)) or 1

local function build(depth)
    local node = { tag = "block", line = depth }
    for i = 1, if depth > 0 then 3 else 0 do
        node[i] = build(depth - 1)
    end
    node.closed = true
    return node
end

local function count(node)
    local total = node.line
    for _, child in ipairs(node) do
        total += count(child)
    end
    return total
end

local sum = 0
for _ = 1, 80 * S do
    sum += count(build(7))
end
print(sum)
