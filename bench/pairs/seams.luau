-- Narrows a picture by cutting out its cheapest seams, with rows of numbers built by appending.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local function paint(width, height)
    local picture = {}
    for _ = 1, height do
        local row, shade = {}, random(256)
        for _ = 1, width do
            shade = (shade + random(31) + 241) % 256
            table.insert(row, shade)
        end
        table.insert(picture, row)
    end
    return picture
end

local function contrast(picture)
    local energy, height = {}, #picture
    for y, row in picture do
        local above, below = picture[math.max(y - 1, 1)], picture[math.min(y + 1, height)]
        local line, width = {}, #row
        for x = 1, width do
            local across = row[math.min(x + 1, width)] - row[math.max(x - 1, 1)]
            table.insert(line, math.abs(across) + math.abs(below[x] - above[x]))
        end
        table.insert(energy, line)
    end
    return energy
end

-- Gives the cost of the cheapest seam from the top to each pixel.
local function accumulate(energy)
    local costs = { energy[1] }
    for y = 2, #energy do
        local above, row, line = costs[y - 1], energy[y], {}
        local width = #row
        for x = 1, width do
            local best = math.min(above[math.max(x - 1, 1)], above[math.min(x + 1, width)])
            table.insert(line, row[x] + math.min(best, above[x]))
        end
        table.insert(costs, line)
    end
    return costs
end

local function cheapest(line, first, last)
    local best = first
    for x = first + 1, last do
        if line[x] < line[best] then
            best = x
        end
    end
    return best
end

local function without(row, skipped)
    local kept = {}
    for x, shade in row do
        if x ~= skipped then
            table.insert(kept, shade)
        end
    end
    return kept
end

local function cutSeam(picture)
    local costs = accumulate(contrast(picture))
    local width, height = #picture[1], #picture
    local x = cheapest(costs[height], 1, width)
    local cost = costs[height][x]
    for y = height, 1, -1 do
        x = cheapest(costs[y], math.max(x - 1, 1), math.min(x + 1, width))
        picture[y] = without(picture[y], x)
    end
    return cost
end

return function()
    seed = 1
    local picture, checksum = paint(240, 120), 0
    for _ = 1, 50 do
        checksum += cutSeam(picture)
    end
    return checksum
end
