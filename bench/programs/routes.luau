-- A* on a weighted grid, with a binary heap of records and a comparator.

type Node = { x: number, y: number, cost: number, estimate: number }

local SIZE = 120
local STEPS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

local function makeQueue<T>(precedes: (T, T) -> boolean)
    local heap: { T } = {}
    local function push(item: T)
        local place = #heap + 1
        while place > 1 and precedes(item, heap[place // 2]) do
            heap[place] = heap[place // 2]
            place //= 2
        end
        heap[place] = item
    end
    local function pop(): T
        local top, item, place = heap[1], table.remove(heap) :: T, 1
        while place * 2 <= #heap do
            local child = place * 2
            if child < #heap and precedes(heap[child + 1], heap[child]) then
                child += 1
            end
            if not precedes(heap[child], item) then
                break
            end
            heap[place], place = heap[child], child
        end
        if #heap > 0 then
            heap[place] = item
        end
        return top
    end
    return push, pop
end

local function cheapest(grid: { { number } }, startY: number): number
    local push, pop = makeQueue(function(a: Node, b: Node)
        return a.estimate < b.estimate
    end)
    local best = {}
    local node: Node = { x = 1, y = startY, cost = 0, estimate = 0 }
    while node.x ~= SIZE or node.y ~= SIZE do
        for _, step in STEPS do
            local x, y = node.x + step[1], node.y + step[2]
            local toll = grid[y] and grid[y][x]
            local key = `{x},{y}`
            if toll and node.cost + toll < (best[key] or math.huge) then
                local cost = node.cost + toll
                best[key] = cost
                push({ x = x, y = y, cost = cost, estimate = cost + 2 * SIZE - x - y })
            end
        end
        node = pop()
    end
    return node.cost
end

return function()
    local grid, total = {}, 0
    for y = 1, SIZE do
        grid[y] = table.create(SIZE, 1)
        for x = 1, SIZE do
            grid[y][x] += (x * x + 3 * y * x + y) % 9
        end
    end
    for startY = 1, SIZE, 30 do
        total += cheapest(grid, startY)
    end
    return total
end
