-- A scratch set that once grew large is cleared and used again for a few keys.

local S = tonumber((...)) or 1

local nodes, visited, sum = {}, {}, 0
for i = 1, 2000 do
    nodes[i] = { id = i }
    visited[nodes[i]] = true
end
for round = 1, 22000 * S do
    table.clear(visited)
    for i = 1, 12 do
        visited[nodes[round * i % 2000 + 1]] = true
    end
    for node in visited do
        sum += node.id
    end
end
print(sum)
