-- One function meets whole numbers first, then fractions, huge values and vectors.

local S = tonumber((...)) or 1

local function smooth(values)
    local average = values[1]
    for _, value in values do
        average += (value - average) * 0.5
    end
    return average
end

local results = {}
for phase, unit in { 2, 0.37, 2 ^ 60, vector.one } do
    local values = {}
    for i = 1, 50 do
        values[i] = unit * i
    end
    for i = 1, 40000 * S do
        values[i % 50 + 1] += unit
        results[phase] = smooth(values)
    end
end
print(table.unpack(results))
