-- Each promise records the traceback of where it was made, thirty calls down.

local S = tonumber((...)) or 1

local function create(depth)
    if depth == 0 then
        return { source = debug.traceback("created", 1) }
    end
    local promise = create(depth - 1)
    promise.depth = depth
    return promise
end

local promises, sum = {}, 0
for i = 1, 25000 * S do
    promises[i] = create(30)
    sum += promises[i].depth + promises[i].source:find("\n", 1, true)
end
print(sum)
