-- The functions of the string library that take no pattern or format.
local Trial = require("./trial")
local texts = require("./texts")

local whole, returns, raises = Trial.whole, Trial.returns, Trial.raises

local models = {}

local function rangeOf(bytes, first, last)
    first, last = texts.fromStart(first, #bytes), texts.fromStart(last, #bytes)
    return math.max(first, 1), math.min(last, #bytes)
end

models["string.len"] = function(trial)
    local text, bytes = texts.odd(trial.random)
    trial:expect(returns(#bytes), text)
end

models["string.sub"] = function(trial)
    local text, bytes = texts.odd(trial.random)
    local from, to = trial.random:index(#bytes), trial.random:optionalIndex(#bytes)
    local expected = returns(texts.fromBytes(bytes, rangeOf(bytes, whole(from), whole(to, -1))))
    if to then
        trial:expect(expected, text, from, to)
    else
        trial:expect(expected, text, from)
    end
end

models["string.byte"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random)
    local from = random:optionalIndex(#bytes)
    local to = if random:oneIn(2) then nil else random:index(#bytes)
    local first, last = rangeOf(bytes, whole(from, 1), whole(to, whole(from, 1)))
    local expected = { n = math.max(last - first + 1, 0) }
    for index = first, last do
        expected[index - first + 1] = bytes[index]
    end
    if to then
        trial:expect(expected, text, from, to)
    elseif from then
        trial:expect(expected, text, from)
    else
        trial:expect(expected, text)
    end
end

models["string.char"] = function(trial)
    local random = trial.random
    local _, bytes = texts.odd(random)
    local codes, expected = table.clone(bytes), returns(texts.fromBytes(bytes))
    if #codes > 0 and random:oneIn(4) then
        codes[random:between(1, #codes)] += 0.75
    elseif #codes > 0 and random:oneIn(4) then
        codes[random:between(1, #codes)] = random:among(-1, 256, 2 ^ 31 - 1, 65536 + 97)
        expected = raises("invalid value")
    end
    trial:expect(expected, table.unpack(codes))
end

local function caseModel(first, shift)
    return function(trial)
        local text, bytes = texts.odd(trial.random)
        trial:expect(returns(texts.fromBytes(bytes, nil, nil, function(byte)
            return if byte >= first and byte < first + 26 then byte + shift else byte
        end)), text)
    end
end
models["string.lower"] = caseModel(65, 32)
models["string.upper"] = caseModel(97, -32)

models["string.reverse"] = function(trial)
    local text, bytes = texts.odd(trial.random)
    local reversed = {}
    for index = 1, #bytes do
        reversed[index] = bytes[#bytes + 1 - index]
    end
    trial:expect(returns(texts.fromBytes(reversed)), text)
end

models["string.rep"] = function(trial)
    local random = trial.random
    local text = texts.odd(random, 42)
    local count = random:among(random:between(-2, 9), random:between(0, 70), 2.9, -2 ^ 31)
    if #text > 1 and random:oneIn(10) then
        return trial:expect(raises("too large"), text, 2 ^ 31 - 1)
    end
    trial:expect(returns(texts.repeated(text, whole(count))), text, count)
end

models["string.split"] = function(trial)
    local random = trial.random
    local text, bytes = texts.odd(random)
    local start = random:between(1, #bytes + 1)
    local part = texts.fromBytes(bytes, start, math.min(start + random:among(0, 1, 2, 44), #bytes))
    local separator = random:among(nil, "", "\0", "aa", part, part)
    local mark, expected = texts.toBytes(separator or ","), {}
    local begin, index = 1, 1
    while index <= #bytes do
        if #mark == 0 then
            table.insert(expected, texts.fromBytes(bytes, index, index))
            index += 1
        elseif texts.occursAt(bytes, mark, index) then
            table.insert(expected, texts.fromBytes(bytes, begin, index - 1))
            index += #mark
            begin = index
        else
            index += 1
        end
    end
    if #mark > 0 then
        table.insert(expected, texts.fromBytes(bytes, begin))
    end
    local parts = trial:result(text, separator)
    Trial.require(#parts == #expected, `it gives {#parts} parts, not {#expected}`)
    for number, wanted in expected do
        Trial.require(parts[number] == wanted, `part {number} is not {Trial.show(wanted)}`)
    end
end

return models
