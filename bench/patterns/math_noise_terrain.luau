-- A height map from several octaves of noise.

local S = tonumber((...)) or 1

local function height(x, y)
    local total, amplitude = 0, 1
    for _ = 1, 4 do
        total += math.noise(x / amplitude, y / amplitude, 0.5) * amplitude
        amplitude /= 2
    end
    return total
end

local sum = 0
for x = 1, 2200 * S do
    for y = 1, 200 do
        sum += math.floor(height(x / 37, y / 37) * 100)
    end
end
print(sum)
