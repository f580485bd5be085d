local queue = table.create(64)
local amounts = table.create(64, 0)

local function add(x, amount)
    return x + amount
end

local function schedule(count)
    for i = 1, count do
        queue[i % 64 + 1] = add
        amounts[i % 64 + 1] = i
    end
end

for _ = 1, 5000 do
    schedule(1000)
end
print(queue[1](1, amounts[1]))
