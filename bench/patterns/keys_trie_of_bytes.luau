-- A trie has a small table for each node, keyed by bytes.

local S = tonumber((...)) or 1

local root, nodes = {}, 0
for i = 1, 60000 * S do
    local word, node = tostring(i * 7919 % 100000007), root
    for position = 1, #word do
        local byte = word:byte(position)
        if not node[byte] then
            node[byte] = {}
            nodes += 1
        end
        node = node[byte]
    end
    node.isWord = true
end
print(nodes)
