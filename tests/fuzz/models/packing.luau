-- `string.pack`, `string.packsize` and `string.unpack`, on a format that is made with its bytes.
local Trial = require("./trial")
local encodings = require("./encodings")
local texts = require("./texts")

local returns, raises = Trial.returns, Trial.raises

local WHOLE_SIZES = { { "b", "B", 1 }, { "h", "H", 2 }, { "i", "I", 4 }, { "l", "L", 8 } }

-- `offset` bytes come before it, which matters to alignment.
local function makeRecord(random, offset)
    local record = { format = "", bytes = {}, values = {} }
    local isLittle, mostAligned = true, 1
    local function addBytes(bytes)
        table.move(bytes, 1, #bytes, #record.bytes + 1, record.bytes)
    end
    local function align(size)
        while (offset + #record.bytes) % math.min(size, mostAligned) ~= 0 do
            addBytes({ 0 })
        end
    end
    local function addNumber(bytes)
        align(#bytes)
        for index = 1, #bytes do
            addBytes({ bytes[if isLittle then index else #bytes + 1 - index] })
        end
    end
    local function add(option, value)
        record.format ..= option .. random:among("", "", " ")
        record.values[#record.values + 1] = value
    end
    if random:oneIn(3) then
        mostAligned = random:among(2, 4, 8)
        add(`!{mostAligned}`)
    end
    for _ = 1, random:between(0, 6) do
        local kind = random:between(1, 10)
        if kind <= 4 then
            local signed, unsigned, size = table.unpack(random:itemOf(WHOLE_SIZES))
            if random:oneIn(2) then
                size = if mostAligned > 1 then 2 ^ random:between(0, 4) else random:between(1, 16)
                signed, unsigned = `i{size}`, `I{size}`
            end
            local isSigned = random:oneIn(2)
            local limit = 2 ^ math.min(size * 8 - (if isSigned then 1 else 0), 53)
            local number = random:among(0, limit - 1, limit // 3, random:between(0, 127))
            number = if isSigned and random:oneIn(2) then -number - 1 else number
            add(if isSigned then signed else unsigned, number)
            addNumber(encodings.fromWhole(number, size))
        elseif kind == 5 then
            local option = random:among("f", "d", "n")
            local number, bytes = encodings.anyFloat(random, if option == "f" then 4 else 8)
            add(option, number)
            addNumber(bytes)
        elseif kind == 6 then
            local option = random:among("<", ">", "=")
            isLittle = option ~= ">"
            add(option)
        elseif kind == 7 and random:oneIn(2) then
            add("x")
            addBytes({ 0 })
        elseif kind == 7 then
            add("Xi4")
            align(4)
        else
            local text, bytes = texts.odd(random, 255)
            if kind == 8 then
                add(`c{#bytes}`, text)
                addBytes(bytes)
            elseif kind == 9 and not table.find(bytes, 0) then
                add("z", text)
                addBytes(bytes)
                addBytes({ 0 })
            else
                local size = 2 ^ random:between(0, 3)
                add(`s{size}`, text)
                addNumber(encodings.fromWhole(#bytes, size))
                addBytes(bytes)
            end
            record.isVariable = record.isVariable or kind ~= 8
        end
    end
    return record
end

local models = {}

models["string.pack"] = function(trial)
    local record = makeRecord(trial.random, 0)
    local expected = returns(texts.fromBytes(record.bytes))
    if trial.random:oneIn(10) then
        record.format ..= "b"
        table.insert(record.values, trial.random:among(128, -129))
        expected = raises("overflow")
    end
    trial:expect(expected, record.format, table.unpack(record.values))
end

models["string.packsize"] = function(trial)
    local record = makeRecord(trial.random, 0)
    local expected = if record.isVariable then raises("variable-length") else returns(#record.bytes)
    trial:expect(expected, record.format)
end

models["string.unpack"] = function(trial)
    local random = trial.random
    local before = if random:oneIn(2) then "" else texts.odd(random)
    local record = makeRecord(random, #before)
    local size = #before + #record.bytes
    if #record.bytes > 0 and random:oneIn(8) then
        local cut = before .. texts.fromBytes(record.bytes, 1, #record.bytes - 1)
        return trial:expect(raises("string"), record.format, cut, #before + 1)
    end
    local data = before .. texts.fromBytes(record.bytes) .. random:among("", "after")
    local from = if #data > #before and random:oneIn(3) then #before - #data else #before + 1
    table.insert(record.values, size + 1)
    trial:expect(returns(table.unpack(record.values)), record.format, data, from)
end

return models
