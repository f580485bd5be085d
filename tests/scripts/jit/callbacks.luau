-- Variables that a callback captures, which stay in registers while a loop calls it.

local ROUNDS, LATE = 150, 120
local numbers = { 1, 2, 3, 4 }

-- Each case has a loop of its own, which meets just one callback.
local function newEach()
    return loadstring([[
        local list, callback = ...
        for place = 1, #list do
            callback(list[place], place)
        end
    ]])
end

-- The variables change their types and leave their ranges within the loop.
do
    local each = newEach()
    local function summary(list)
        local sum, product, last = 0, 1, nil
        each(list, function(item)
            sum, product, last = sum + item, product * item, item
        end)
        return sum, product, last
    end
    local unusual = {
        { 1, 0.5, 2 }, { 2 ^ 44, 2 ^ 53, 3 }, { 1, "2", "3" }, { -1, 0, 5 }, {},
        { 2, true },
    }
    for round = 1, ROUNDS do
        local list = if round < LATE then numbers else unusual[round % #unusual + 1]
        local succeeded, sum, product, last = pcall(summary, list)
        if list[2] == true then
            assert(not succeeded and sum:find("attempt to perform arithmetic"))
        else
            local wantedSum, wantedProduct = 0, 1
            for _, item in list do
                wantedSum, wantedProduct = wantedSum + item, wantedProduct * item
            end
            assert(sum == wantedSum and 1 / product == 1 / wantedProduct and last == list[#list])
        end
    end
end

-- The callback escapes in the middle of the loop, and both sides go on sharing the variable.
do
    local kept
    local function each(list, callback, escapeAt)
        for place, item in list do
            if place == escapeAt then
                kept = callback
            end
            callback(item)
        end
    end
    local function total(escapeAt)
        local sum = 0
        each(numbers, function(item)
            sum += item
            return sum
        end, escapeAt)
        sum += 100
        return sum
    end
    for round = 1, ROUNDS do
        kept = nil
        assert(total(if round < LATE then 0 else round % 4 + 1) == 110)
        assert(if round < LATE then kept == nil else kept(1) == 111 and kept(1) == 112)
    end
end

-- What the callback did before an error or a yield is not lost.
do
    local each = newEach()
    local function untilError(failAt)
        local sum = 0
        local succeeded = pcall(each, numbers, function(item)
            sum += item
            if item == failAt then
                error("failed")
            end
            sum += 10
        end)
        return if succeeded then sum else -sum
    end
    local eachYielding = newEach()
    local function withPause(pauseAt)
        local sum = 0
        eachYielding(numbers, function(item)
            sum += item
            if item == pauseAt then
                sum *= coroutine.yield(sum)
            end
        end)
        return sum
    end
    for round = 1, ROUNDS do
        local resume = coroutine.wrap(withPause)
        if round < LATE then
            assert(untilError(0) == 50 and resume(0) == 10)
        else
            assert(untilError(3) == -26 and resume(2) == 3 and resume(5) == 22)
        end
    end
end

-- An object that only such a variable holds survives collections.
do
    local each = newEach()
    local function chain(collectAt)
        local head, text, place = nil, "", vector.zero
        each(numbers, function(item)
            head, text, place = { item, head }, text .. item, place + vector.one * item
            if item == collectAt then
                collectgarbage()
            end
        end)
        return head, text, place
    end
    for round = 1, ROUNDS do
        local head, text, place = chain(if round > LATE and round % 8 == 0 then 3 else 0)
        assert(head[1] == 4 and head[2][2][2][1] == 1 and text == "1234" and place.z == 10)
    end
end

-- Two closures and the loop itself share variables, across nested loops with several ways out.
local function search(limit)
    local a, b, steps = 0, 1, 0
    local function advance() a, b = b, a + b end
    local function isPast() return a > limit end
    for _ = 1, 3 do
        for inner = 1, 5 do
            steps += 1
            if inner == 2 then
                continue
            end
            advance()
            if isPast() then
                return a, steps
            elseif inner == 4 then
                break
            end
        end
    end
    return -a, steps
end
for round = 1, ROUNDS do
    local limit, wanted, wantedSteps = 100, -34, 12
    if round > LATE then
        limit, wanted, wantedSteps = 4, 5, 7
    end
    local found, steps = search(limit)
    assert(found == wanted and steps == wantedSteps)
end

-- An iterator's own state, and a variable that comes to hold a closure over itself.
local function upTo(limit)
    local at = 0
    return function()
        at += 1
        return if at <= limit then at else nil
    end
end
local function knot(tieAt)
    local held = 0
    local function get() return held end
    for at in upTo(4) do
        held = if at == tieAt then get elseif held == get then get else at
    end
    return get() == get, get()
end
for round = 1, ROUNDS do
    local isTied, held = knot(if round < LATE then 0 else 2)
    assert(if round < LATE then not isTied and held == 4 else isTied and held() == held)
end
