local queue = table.create(64)

local function schedule(count)
    for i = 1, count do
        queue[i % 64 + 1] = function(x) return x + i end -- expect allocation: a closure is made in every iteration
    end
end

for _ = 1, 5000 do
    schedule(1000)
end
print(queue[1](1))
