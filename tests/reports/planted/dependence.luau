local size = 2000
local level = table.create(size, 1)
local inflow = table.create(size, 0.5)

local function spread(a, b, k)
    for i = 2, size do
        a[i] = a[i - 1] * k + b[i] -- expect not vectorized: iteration
    end
end

for _ = 1, 10000 do
    spread(level, inflow, 0.5)
end
print(level[size])
