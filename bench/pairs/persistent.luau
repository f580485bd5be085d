-- Posts transfers to an immutable map of accounts, with an immutable list of versions for undo.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

-- The map is a treap. A change copies the path to its key and shares all the rest.
local function make(key, value, rank, left, right)
    return { key = key, value = value, rank = rank, left = left, right = right }
end

local function withChildren(node, left, right)
    return make(node.key, node.value, node.rank, left, right)
end

local function get(node, key, default)
    while node do
        if key == node.key then
            return node.value
        end
        node = if key < node.key then node.left else node.right
    end
    return default
end

local function set(node, key, value)
    if not node then
        return make(key, value, random(1000000), nil, nil)
    elseif key < node.key then
        local left = set(node.left, key, value)
        if left.rank > node.rank then
            return withChildren(left, left.left, withChildren(node, left.right, node.right))
        end
        return withChildren(node, left, node.right)
    elseif key > node.key then
        local right = set(node.right, key, value)
        if right.rank > node.rank then
            return withChildren(right, withChildren(node, node.left, right.left), right.right)
        end
        return withChildren(node, node.left, right)
    end
    return make(key, value, node.rank, node.left, node.right)
end

local function fold(node, total, combine)
    if not node then
        return total
    end
    total = combine(fold(node.left, total, combine), node.key, node.value)
    return fold(node.right, total, combine)
end

local function transfer(accounts, from, to, amount)
    local debited = set(accounts, from, get(accounts, from, 500) - amount)
    return set(debited, to, get(debited, to, 500) + amount)
end

local function weigh(total, key, balance)
    return total + key % 10 * balance
end

return function()
    seed = 1
    local accounts, history, checksum = nil, nil, 0
    for step = 1, 50000 do
        if history and random(8) == 0 then
            accounts, history = history.accounts, history.rest
        else
            history = { accounts = accounts, rest = history }
            accounts = transfer(accounts, random(3000), random(3000), random(100))
        end
        if step % 1000 == 0 then
            checksum += fold(accounts, 0, weigh)
            history = nil
        end
    end
    return checksum
end
