-- An error object is raised deep down, caught at each layer, and raised again.

local S = tonumber((...)) or 1

local function layer(depth, id)
    if depth == 0 then
        error({ code = id % 5, layers = 0 })
    end
    local ok, problem = pcall(layer, depth - 1, id)
    if not ok then
        problem.layers += 1
        error(problem)
    end
end

local sum = 0
for i = 1, 6000 * S do
    local _, problem = pcall(layer, 4, i)
    sum += problem.code + problem.layers
end
print(sum)
