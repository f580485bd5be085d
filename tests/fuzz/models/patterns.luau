-- The functions of the string library that take a pattern.
local Trial = require("./trial")
local matcher = require("./matcher")
local texts = require("./texts")

local whole, returns, raises = Trial.whole, Trial.returns, Trial.raises

local models = {}

local function startOf(from, bytes)
    return math.max(texts.fromStart(whole(from, 1), #bytes), 1)
end

local function search(pattern, bytes, first)
    for start = first, if pattern.isAnchored then math.min(first, #bytes + 1) else #bytes + 1 do
        local stop, captures = matcher.matchAt(pattern, bytes, start)
        if stop then
            return start, stop, captures
        end
    end
    return nil
end

local function orWhole(captures, bytes, start, stop)
    return if #captures > 0 then captures else { texts.fromBytes(bytes, start, stop - 1) }
end

local function findPlainly(trial, text, bytes, from)
    local random = trial.random
    local first = random:between(1, #bytes + 1)
    local last = math.min(first + random:among(-1, 0, 2, 45), #bytes)
    local part = table.move(bytes, first, last, 1, {})
    if random:oneIn(3) then
        table.insert(part, random:among(97, 98, 0))
    end
    local expected = returns(nil)
    for start = #bytes + 1, startOf(from, bytes), -1 do
        if texts.occursAt(bytes, part, start) then
            expected = returns(start, start + #part - 1)
        end
    end
    trial:expect(expected, text, texts.fromBytes(part), from, true)
end

models["string.find"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random, 110)
    local from = if random:oneIn(2) then nil else random:index(#bytes)
    if random:oneIn(3) then
        return findPlainly(trial, text, bytes, from)
    end
    local pattern = matcher.make(random, bytes, true)
    local start, stop, captures = search(pattern, bytes, startOf(from, bytes))
    local expected =
        if start then returns(start, stop - 1, table.unpack(captures)) else returns(nil)
    trial:expect(expected, text, pattern.text, from)
end

models["string.match"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random, 110)
    local from = if random:oneIn(2) then nil else random:index(#bytes)
    local pattern = matcher.make(random, bytes, true)
    local start, stop, captures = search(pattern, bytes, startOf(from, bytes))
    local expected = if start
        then returns(table.unpack(orWhole(captures, bytes, start, stop)))
        else returns(nil)
    trial:expect(expected, text, pattern.text, from)
end

-- What a script may do between two matches: use another pattern, and append to the strings.
local function meddle(random, text, pattern)
    local other, bytes = texts.odd(random, 8)
    string.gsub(other, matcher.make(random, bytes, true).text, "%0")
    texts.longer = { text .. "ab", pattern.text .. "b" }
    if random:oneIn(200) then
        collectgarbage("collect")
    end
end

models["string.gmatch"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random, 70)
    local pattern, meddles = matcher.make(random, bytes, false), random:oneIn(3)
    local iterator, position = trial:result(text, pattern.text), 1
    repeat
        local start, stop, captures = search(pattern, bytes, position)
        local expected = if start then orWhole(captures, bytes, start, stop) else {}
        local found = { iterator() }
        for index = 1, math.max(#found, #expected) do
            if found[index] ~= expected[index] then
                local wanted = Trial.show(expected[index])
                error(`from {position} it gives {Trial.show(found[index])}, not {wanted}`, 0)
            end
        end
        position = start and math.max(stop, start + 1)
        if meddles then
            meddle(random, text, pattern)
        end
    until not start
end

-- Gives the third argument of `gsub`, and its model: a function of the captures and the match.
local function makeReplacement(random, text, pattern)
    local kind = random:between(1, 4)
    if kind <= 2 then
        local source, parts = "", {}
        for index = 1, random:between(0, 3) do
            local capture = random:between(0, math.max(pattern.captures, 1))
            local part = random:among(capture, "%", "x", "\0")
            source ..= if part == capture or part == "%" then `%{part}` else part
            parts[index] = part
        end
        return source, function(captures, matched)
            local result = ""
            for _, part in parts do
                result ..= if part == 0 then matched else captures[part] or part
            end
            return result
        end
    end
    local choices = { false, "", 1.5, "\0", (texts.odd(random)), random:oneIn(6) or "r" }
    local function choose(number)
        return choices[number % (#choices + 1)]
    end
    local meddles = random:oneIn(2)
    local function replace(...)
        if meddles then
            meddle(random, text, pattern)
        end
        return choose(#tostring((select(-1, ...))) + select("#", ...))
    end
    if kind == 3 then
        return replace, function(captures)
            return choose(#tostring(captures[#captures]) + #captures)
        end
    end
    local lookup = setmetatable({ a = "A", [1] = false }, {
        __index = function(self, key)
            self[key] = replace(key)
            return rawget(self, key)
        end,
    })
    return lookup, function(captures)
        local key = captures[1]
        return if key == "a" then "A" elseif key == 1 then false else choose(#tostring(key) + 1)
    end
end

models["string.gsub"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random, 70)
    local pattern = matcher.make(random, bytes, true)
    local replacement, model = makeReplacement(random, text, pattern)
    local limit = if random:oneIn(3) then random:index(3) else nil
    local result, count, position = "", 0, 1
    while count < whole(limit, math.huge) and position <= #bytes + 1 do
        local stop, captures = matcher.matchAt(pattern, bytes, position)
        if stop then
            local matched = texts.fromBytes(bytes, position, stop - 1)
            local value = model(orWhole(captures, bytes, position, stop), matched)
            if value == true then
                local refusal = raises("invalid replacement value")
                return trial:expect(refusal, text, pattern.text, replacement, limit)
            end
            result ..= value or matched
            count += 1
        end
        if stop and stop > position then
            position = stop
        else
            result ..= texts.fromBytes(bytes, position, math.min(position, #bytes))
            position += 1
        end
        if pattern.isAnchored then
            break
        end
    end
    result ..= texts.fromBytes(bytes, position)
    trial:expect(returns(result, count), text, pattern.text, replacement, limit)
end

return models
