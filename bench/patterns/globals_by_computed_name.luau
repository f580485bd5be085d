-- A script reads and writes its globals by computed name, through `getfenv`.

local S = tonumber((...)) or 1

local names, sum = { "gold", "wood", "stone", "food" }, 0
gold, wood, stone, food = 0, 0, 0, 0

local function gain(name, amount)
    local globals = getfenv(1)
    globals[name] += amount
end

for i = 1, 500000 * S do
    gain(names[i % 4 + 1], i % 3)
    sum += math.max(gold, wood) - math.min(stone, food)
end
print(sum)
