-- Inlined calls whose caller takes all their results, however many those turn out to be.

local ROUNDS, LATE = 600, 500

local function joined(...)
    local values = table.pack(...)
    for place = 1, values.n do
        values[place] = tostring(values[place])
    end
    return table.concat(values, " ")
end

local digits = { 1, 2, 3, 4, 5, 6, 7, 8, 9 }
local function give(kind, n)
    if kind == 1 then
        return n
    elseif kind == 2 then
        return
    elseif kind == 3 then
        return n, nil, "x"
    end
    return n, table.unpack(digits, 1, kind)
end
local function expected(kind, n)
    return ({ `{n}`, "", `{n} nil x`, `{n} 1 2 3 4`, `{n} 1 2 3 4 5` })[kind]
end
local counts = { 1, 0, 3, 5, 6 }

local function passOn(kind, n) return give(kind, n) end
local function passOnTwice(kind, n) return passOn(kind, n) end
local function passOnVarargs(...) return passOnTwice(...) end
local function prefixed(kind, n) return "first", passOn(kind, n) end
local function protected(kind, n) return pcall(passOn, kind, n) end
local function counted(kind, n) return (select("#", give(kind, n))) end
local function listed(kind, n) return { "first", give(kind, n) } end
local function truncated(kind, n) return (passOn(kind, n)) end

-- Through a thread, so that each is compiled as the outermost function.
local function alone(callee, ...)
    return coroutine.wrap(callee)(...)
end

for round = 1, ROUNDS do
    local kind = if round < LATE then 1 else round % 5 + 1
    local wanted = expected(kind, round)
    local rest = if kind == 2 then "" else " " .. wanted
    assert(joined(alone(passOnTwice, kind, round)) == wanted)
    assert(joined(alone(passOnVarargs, kind, round, "spare", "arguments")) == wanted)
    assert(joined(alone(prefixed, kind, round)) == "first" .. rest)
    assert(joined(alone(protected, kind, round)) == "true" .. rest)
    assert(alone(counted, kind, round) == counts[kind])
    local list = alone(listed, kind, round)
    assert(list[2] == (if kind == 2 then nil else round))
    assert(list[4] == (if kind == 3 then "x" elseif kind > 3 then 2 else nil))
    assert(joined(alone(truncated, kind, round)) == (if kind == 2 then "nil" else `{round}`))
end

-- Results that were never allocated keep their identity.
local function twice(x)
    local point = { x = x }
    return point, point, function() return point end, vector.create(x, 0, 0)
end
local function passOnObjects(x) return twice(x) end
for round = 1, ROUNDS do
    local a, b, get, place = alone(passOnObjects, round)
    assert(a == b and get() == a and a.x == round and place.x == round)
end

-- Several callees, each with its own count.
local givers = { function() end, function(n) return n end, function(n, ...) return n, n, ... end }
local function dispatch(place, n) return givers[place](n, "x") end
for round = 1, ROUNDS do
    local place = round % 3 + 1
    local wanted = ({ "", `{round}`, `{round} {round} x` })[place]
    assert(joined(alone(dispatch, place, round)) == wanted)
end

-- Several callees that are expected to give one result, in the middle of a function.
local singles = {
    function(n)
        if n < LATE then
            return n
        end
        return n, n
    end,
    function(n) return -n end,
}
local function countEach(n)
    local count = 0
    for _, single in singles do
        count = count * 10 + select("#", single(n))
    end
    return count
end
for round = 1, ROUNDS do
    assert(alone(countEach, round) == (if round < LATE then 11 else 21))
end

-- `return f()` is no tail call: its frames show, and a yield comes back through them.
local function inner(action, n)
    if action == "fail" then
        error("failed", 2)
    elseif action == "yield" then
        return coroutine.yield(debug.traceback())
    end
    return n
end
local function middle(action, n) return inner(action, n) end
local function outer(action, n) return middle(action, n) end
for round = 1, ROUNDS do
    local thread = coroutine.create(outer)
    if round < LATE then
        assert(joined(coroutine.resume(thread, "return", round)) == `true {round}`)
    elseif round % 2 == 0 then
        local _, message = coroutine.resume(thread, "fail")
        assert(message:find(`:{debug.info(middle, "l")}: failed$`))
    else
        local _, trace = coroutine.resume(thread, "yield")
        assert(trace:find("function inner\n.*function middle\n.*function outer\n"))
        assert(joined(coroutine.resume(thread, 1, nil, 3)) == "true 1 nil 3")
    end
end

-- A return past inlined frames gives back all the depth that they took, and no more.
local depth = 0
local descend
local function hop(n) return descend(n - 1) end
function descend(n)
    depth += 1
    if n == 0 then
        return "bottom", depth
    end
    return hop(n)
end
local function deepest()
    depth = 0
    local succeeded, message = pcall(descend, -1)
    assert(not succeeded and message:find("stack overflow"))
    return depth
end
local limit = deepest()
for round = 1, ROUNDS do
    depth = 0
    assert(joined(descend(round % 4)) == `bottom {round % 4 + 1}`)
end
assert(deepest() == limit)
