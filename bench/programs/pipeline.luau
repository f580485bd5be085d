-- Closures and coroutines: numbers flow through a chain of generators.

local function range(last: number)
    return coroutine.wrap(function()
        for value = 1, last do
            coroutine.yield(value)
        end
    end)
end

local function filter(source, accepts)
    return coroutine.wrap(function()
        for value in source do
            if accepts(value) then
                coroutine.yield(value)
            end
        end
    end)
end

local function map(source, transform)
    return function()
        local value = source()
        return value and transform(value)
    end
end

return function()
    local odd = filter(range(60000), function(value)
        return value % 2 == 1
    end)
    local doubled = map(odd, function(value)
        return 2 * value
    end)
    local total = 0
    for value in doubled do
        total += value
    end
    assert(total == 2 * 30000 ^ 2)
end
