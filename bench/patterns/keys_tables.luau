-- A search of a graph keeps its distances in a table keyed by the nodes.

local S = tonumber((...)) or 1

local nodes, sum = {}, 0
for i = 1, 5000 do
    nodes[i] = {}
end
for i, node in nodes do
    node.edges = { nodes[i % 5000 + 1], nodes[i * 7 % 5000 + 1], nodes[i * 13 % 5000 + 1] }
end
for round = 1, 78 * S do
    local queue = { nodes[round % 5000 + 1] }
    local distance = { [queue[1]] = 0 }
    for _, node in ipairs(queue) do
        for _, other in node.edges do
            if not distance[other] then
                distance[other] = distance[node] + 1
                table.insert(queue, other)
            end
        end
    end
    sum += distance[nodes[1]]
end
print(sum)
