-- Reads nested lists and settings with a grammar made of parser combinators.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

-- A parser takes a text and a position, and gives a value with the next position, or nil.
local function success(value, position)
    return { value = value, position = position }
end

local function range(first, last)
    local low, high = string.byte(first), string.byte(last)
    return function(text, position)
        local code = string.byte(text, position)
        return if code and code >= low and code <= high then success(code, position + 1) else nil
    end
end

local function symbol(character)
    return range(character, character)
end

local function map(parser, convert)
    return function(text, position)
        local result = parser(text, position)
        return result and success(convert(result.value), result.position)
    end
end

local function pair(first, second, combine)
    return function(text, position)
        local left = first(text, position)
        local right = left and second(text, left.position)
        return right and success(combine(left.value, right.value), right.position)
    end
end

local function choice(parsers)
    return function(text, position)
        for _, parser in parsers do
            local result = parser(text, position)
            if result then
                return result
            end
        end
        return nil
    end
end

local function some(parser)
    return function(text, position)
        local result = parser(text, position)
        if not result then
            return nil
        end
        local values = {}
        while result do
            table.insert(values, result.value)
            position = result.position
            result = parser(text, position)
        end
        return success(values, position)
    end
end

local function keepLeft(left)
    return left
end

local function keepRight(_, right)
    return right
end

local function positional(base, zero)
    return function(digits)
        local total = 0
        for _, digit in digits do
            total = (total * base + digit - zero) % 65521
        end
        return total
    end
end

local function makeGrammar()
    local value
    local function nested(text, position)
        return value(text, position)
    end
    local number = map(some(range("0", "9")), positional(10, 48))
    local word = map(some(range("a", "z")), positional(26, 97))
    local setting = pair(pair(word, symbol("="), keepLeft), nested, function(key, content)
        return key + content
    end)
    local items = map(some(pair(nested, symbol(";"), keepLeft)), positional(31, 0))
    local list = pair(symbol("["), pair(items, symbol("]"), keepLeft), keepRight)
    value = choice({ number, setting, word, list })
    return value
end

local WORDS = { "color", "size", "on", "title", "border", "auto" }

local function write(depth)
    local form = random(if depth == 0 then 2 else 5)
    if form == 0 then
        return tostring(random(10000))
    elseif form == 1 then
        return WORDS[random(#WORDS) + 1]
    elseif form == 2 then
        return `{WORDS[random(#WORDS) + 1]}={write(depth - 1)}`
    end
    local items = {}
    for _ = 0, random(5) do
        table.insert(items, write(depth - 1))
    end
    return `[{table.concat(items, ";")};]`
end

local grammar = makeGrammar()

return function()
    seed = 1
    local documents, checksum = {}, 0
    for _ = 1, 200 do
        table.insert(documents, `[{write(5)};]`)
    end
    for _ = 1, 30 do
        for _, document in documents do
            local result = grammar(document, 1)
            checksum += result.value + result.position - 1
        end
    end
    return checksum
end
