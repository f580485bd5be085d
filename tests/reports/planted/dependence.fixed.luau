local size = 2000
local level = table.create(size, 1)
local inflow = table.create(size, 0.5)
local after = table.create(size, 1)

local function spread(out, a, b, k)
    for i = 2, size do
        out[i] = a[i - 1] * k + b[i]
    end
end

for _ = 1, 10000 do
    spread(after, level, inflow, 0.5)
end
print(after[size])
