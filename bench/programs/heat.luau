-- Numbers and arrays: heat spreads over an insulated plate, so its total must not change.

local SIZE = 96

local function newPlate(): { { number } }
    local plate = table.create(SIZE)
    for y = 1, SIZE do
        plate[y] = table.create(SIZE, 0)
    end
    return plate
end

local function step(from: { { number } }, to: { { number } })
    for y = 1, SIZE do
        local above, row, below = from[math.max(y - 1, 1)], from[y], from[math.min(y + 1, SIZE)]
        local target = to[y]
        for x = 1, SIZE do
            local around = above[x] + below[x] + row[math.max(x - 1, 1)] + row[math.min(x + 1, SIZE)]
            target[x] = row[x] + 0.2 * (around - 4 * row[x])
        end
    end
end

return function()
    local current, next = newPlate(), newPlate()
    current[10][20] = 1000
    for _ = 1, 100 do
        step(current, next)
        current, next = next, current
    end

    local total = 0
    for _, row in current do
        for _, heat in row do
            total += heat
        end
    end
    assert(math.abs(total - 1000) < 1e-6 and current[10][20] < 10)
end
