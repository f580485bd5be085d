-- Keeps an ordered map as an AVL tree through inserts, removals and sums over ranges of keys.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local function heightOf(node)
    return if node then node.height else 0
end

local Node = {}
Node.__index = Node

function Node.new(key, value)
    return setmetatable({ key = key, value = value, height = 1, left = nil, right = nil }, Node)
end

function Node:measure()
    self.height = math.max(heightOf(self.left), heightOf(self.right)) + 1
    return self
end

function Node:rotateLeft()
    local top = self.right
    self.right = top.left
    top.left = self:measure()
    return top:measure()
end

function Node:rotateRight()
    local top = self.left
    self.left = top.right
    top.right = self:measure()
    return top:measure()
end

function Node:balance()
    local lean = heightOf(self.left) - heightOf(self.right)
    if lean > 1 then
        if heightOf(self.left.left) < heightOf(self.left.right) then
            self.left = self.left:rotateLeft()
        end
        return self:rotateRight()
    elseif lean < -1 then
        if heightOf(self.right.right) < heightOf(self.right.left) then
            self.right = self.right:rotateRight()
        end
        return self:rotateLeft()
    end
    return self:measure()
end

local function insert(node, key, value)
    if not node then
        return Node.new(key, value)
    elseif key < node.key then
        node.left = insert(node.left, key, value)
    elseif key > node.key then
        node.right = insert(node.right, key, value)
    else
        node.value = value
    end
    return node:balance()
end

local function remove(node, key)
    if not node then
        return nil
    elseif key < node.key then
        node.left = remove(node.left, key)
    elseif key > node.key then
        node.right = remove(node.right, key)
    elseif node.left and node.right then
        local heir = node.right
        while heir.left do
            heir = heir.left
        end
        node.key, node.value = heir.key, heir.value
        node.right = remove(node.right, heir.key)
    else
        return node.left or node.right
    end
    return node:balance()
end

local function sumRange(node, low, high)
    if not node then
        return 0
    elseif node.key < low then
        return sumRange(node.right, low, high)
    elseif node.key > high then
        return sumRange(node.left, low, high)
    end
    return node.value + sumRange(node.left, low, high) + sumRange(node.right, low, high)
end

return function()
    seed = 1
    local root, checksum = nil, 0
    for step = 1, 90000 do
        local action, key = random(10), random(20000)
        if action < 5 then
            root = insert(root, key, step % 1000)
        elseif action < 9 then
            root = remove(root, key)
        else
            checksum += sumRange(root, key, key + 40)
        end
    end
    return checksum + heightOf(root)
end
