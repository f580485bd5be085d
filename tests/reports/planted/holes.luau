local size = 3000
local weights = {}
for i = size, 1, -3 do
    weights[i] = i
end

local function heaviest()
    local best = 0
    for i = 1, size do
        local weight = weights[i] -- expect fallback: `weights` has holes
        if weight and weight > best then
            best = weight
        end
    end
    return best
end

local result = 0
for _ = 1, 1500 do
    result += heaviest()
end
print(result)
