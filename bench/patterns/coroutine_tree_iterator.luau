-- A recursive walk of a tree yields its values to a `for` loop.

local S = tonumber((...)) or 1

local function build(depth)
    return depth > 0 and { left = build(depth - 1), value = depth, right = build(depth - 1) }
end
local function walk(node)
    if node then
        walk(node.left)
        coroutine.yield(node.value)
        walk(node.right)
    end
end

local tree, sum = build(7), 0
for _ = 1, 7000 * S do
    for value in coroutine.wrap(walk), tree do
        sum += value
    end
end
print(sum)
