-- Asking for each level in turn, from a stack that changes in between.

local function lineAt(level)
    return (debug.info(level + 1, "l"))
end

local function lines(ask)
    local found = {}
    while true do
        local line = if ask then ask(#found + 2) else debug.info(#found + 2, "l")
        if not line then
            return found
        end
        table.insert(found, line)
    end
end

local function descend(path, place, ask)
    local found
    if place > #path then
        found = lines(ask)
    elseif path[place] then
        found = descend(path, place + 1, ask)
    else
        found = descend(path, place + 1, ask)
    end
    return found
end

for round = 1, 300 do
    local path = {}
    for place = 1, round % 37 do
        path[place] = (round * place) % 3 == 0
    end
    local found = descend(path, 1, round % 2 == 0 and lineAt)
    assert(found[1] == 21)
    for place, turn in path do
        assert(found[#path - place + 2] == (if turn then 23 else 25))
    end
    assert(found[#path + 2] == 35)
end

-- A suspended thread that has run on, to the same depth.
local thread = coroutine.create(function()
    local function sink(depth, isLeft)
        if depth == 0 then
            coroutine.yield()
        elseif isLeft then
            sink(depth - 1, isLeft)
        else
            sink(depth - 1, isLeft)
        end
    end
    for round = 1, 200 do
        sink(20, round % 2 == 0)
    end
end)
for round = 1, 200 do
    coroutine.resume(thread)
    assert(debug.info(thread, 12, "l") == (if round % 2 == 0 then 49 else 51))
    assert(debug.info(thread, 22, "l") == 55 and debug.info(thread, 23, "l") == nil)
end
