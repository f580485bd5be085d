-- A priority queue of small records, in a binary heap.

local S = tonumber((...)) or 1

local heap, sum = {}, 0
for i = 1, 180000 * S do
    local node, at = { cost = i * 7919 % 10007 + i }, #heap + 1
    while at > 1 and heap[at // 2].cost > node.cost do
        heap[at] = heap[at // 2]
        at //= 2
    end
    heap[at] = node
    if #heap > 1000 then
        sum += heap[1].cost
        local last, hole = table.remove(heap), 1
        while hole * 2 <= #heap do
            local child = hole * 2
            if child < #heap and heap[child + 1].cost < heap[child].cost then
                child += 1
            end
            if heap[child].cost >= last.cost then
                break
            end
            heap[hole], hole = heap[child], child
        end
        heap[hole] = last
    end
end
print(sum)
