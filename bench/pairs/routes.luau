-- Builds a road network of objects and finds shortest paths with a binary heap of entries.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local Heap = {}
Heap.__index = Heap

function Heap.new()
    return setmetatable({ entries = {} }, Heap)
end

function Heap:push(town, cost)
    local entries = self.entries
    local entry = { town = town, cost = cost }
    local index = #entries + 1
    while index > 1 do
        local parent = index // 2
        if entries[parent].cost <= cost then
            break
        end
        entries[index] = entries[parent]
        index = parent
    end
    entries[index] = entry
end

function Heap:pop()
    local entries = self.entries
    local top = entries[1]
    local last = table.remove(entries)
    local count = #entries
    if count > 0 then
        local index, child = 1, 2
        while child <= count do
            if child < count and entries[child + 1].cost < entries[child].cost then
                child += 1
            end
            if last.cost <= entries[child].cost then
                break
            end
            entries[index] = entries[child]
            index, child = child, child * 2
        end
        entries[index] = last
    end
    return top
end

local Town = {}
Town.__index = Town

local FAR = 1000000000

function Town.new()
    return setmetatable({ roads = {}, distance = FAR, previous = nil }, Town)
end

function Town:connect(other, length)
    table.insert(self.roads, { to = other, length = length })
    table.insert(other.roads, { to = self, length = length })
end

local function buildNetwork(count)
    local towns = { Town.new() }
    for index = 2, count do
        local town = Town.new()
        for _ = 1, 3 do
            local other = towns[index - 1 - random(math.min(index - 1, 300))]
            town:connect(other, random(90) + 10)
        end
        table.insert(towns, town)
    end
    return towns
end

local function findPaths(towns, start)
    for _, town in towns do
        town.distance, town.previous = FAR, nil
    end
    start.distance = 0
    local heap = Heap.new()
    heap:push(start, 0)
    while #heap.entries > 0 do
        local entry = heap:pop()
        local town = entry.town
        if entry.cost == town.distance then
            for _, road in town.roads do
                local cost = entry.cost + road.length
                if cost < road.to.distance then
                    road.to.distance, road.to.previous = cost, town
                    heap:push(road.to, cost)
                end
            end
        end
    end
end

return function()
    seed = 1
    local checksum = 0
    for _ = 1, 4 do
        local towns = buildNetwork(6000)
        for _ = 1, 3 do
            findPaths(towns, towns[random(#towns) + 1])
            local town = towns[#towns]
            while town do
                checksum += town.distance
                town = town.previous
            end
        end
    end
    return checksum
end
