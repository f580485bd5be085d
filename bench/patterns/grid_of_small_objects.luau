-- A large grid has a small record in each cell, and each cell reads its neighbours.

local S = tonumber((...)) or 1

local rows, grid, sum = 600 * S, {}, 0
for y = 1, rows do
    grid[y] = {}
    for x = 1, 300 do
        grid[y][x] = { height = x * y % 17, isWall = (x + y) % 9 == 0 }
    end
end
for y = 2, rows - 1 do
    for x = 2, 299 do
        local cell = grid[y][x]
        if not cell.isWall then
            cell.slope = grid[y - 1][x].height - grid[y + 1][x].height + grid[y][x - 1].height
            sum += cell.slope
        end
    end
end
print(sum)
