-- The buffer library. A model works on a list of the buffer's bytes, the first of which is at 1.
local Trial = require("./trial")
local encodings = require("./encodings")
local texts = require("./texts")

local whole, returns, raises = Trial.whole, Trial.returns, Trial.raises
local OUT_OF_BOUNDS = raises("out of bounds")

local models = {}

local function oddBuffer(random)
    local bytes = {}
    for index = 1, random:between(random:among(0, 8), random:among(9, 40, 140)) do
        local edge = random:among(0, 127, 128, 255)
        bytes[index] = if random:oneIn(3) then edge else random:between(0, 255)
    end
    return buffer.fromstring(texts.fromBytes(bytes)), bytes
end

local function verify(subject, bytes)
    Trial.require(buffer.len(subject) == #bytes, `it has {buffer.len(subject)} bytes, not {#bytes}`)
    for index, byte in bytes do
        if buffer.readu8(subject, index - 1) ~= byte then
            error(`byte {index - 1} is {buffer.readu8(subject, index - 1)}, not {byte}`, 0)
        end
    end
end

local function fits(bytes, offset, count)
    return offset >= 0 and count >= 0 and offset + count <= #bytes
end

local function slice(bytes, offset, count)
    local part = {}
    for index = 1, count do
        part[index] = bytes[offset + index]
    end
    return part
end

-- Gives what the call must do.
local function overwrite(bytes, offset, part)
    if not fits(bytes, offset, #part) then
        return OUT_OF_BOUNDS
    end
    for index, byte in part do
        bytes[offset + index] = byte
    end
    return returns()
end

-- `decode` gives the value of some bytes, and `make` a value and its bytes.
local function addType(name, size, decode, make)
    models[`buffer.read{name}`] = function(trial)
        local subject, bytes = oddBuffer(trial.random)
        local offset = trial.random:index(math.max(#bytes - size, 0))
        local expected = if fits(bytes, whole(offset), size)
            then returns(decode(slice(bytes, whole(offset), size)))
            else OUT_OF_BOUNDS
        trial:expect(expected, subject, offset)
    end
    models[`buffer.write{name}`] = function(trial)
        local subject, bytes = oddBuffer(trial.random)
        local offset = trial.random:index(math.max(#bytes - size, 0))
        local value, encoded = make(trial.random, size)
        trial:expect(overwrite(bytes, whole(offset), encoded), subject, offset, value)
        verify(subject, bytes)
    end
end

local function anyWhole(random, size)
    local number = random:among(1, -1) * (2 ^ random:between(0, 40) + random:between(-2, 300))
    number += random:among(0, 0, 0.5)
    return number, encodings.fromWhole(whole(number), size)
end

local function toInteger(bytes)
    local number = integer.create(0)
    for index = 8, 1, -1 do
        number = integer.add(integer.mul(number, integer.create(256)), integer.create(bytes[index]))
    end
    return number
end

for _, size in { 1, 2, 4 } do
    addType(`i{size * 8}`, size, function(bytes)
        return encodings.toWhole(bytes, true)
    end, anyWhole)
    addType(`u{size * 8}`, size, encodings.toWhole, anyWhole)
end
addType("f32", 4, encodings.toFloat, encodings.anyFloat)
addType("f64", 8, encodings.toFloat, encodings.anyFloat)
addType("integer", 8, toInteger, function(random)
    local bytes, width, sign = {}, random:between(1, 8), random:among(0, 255)
    for index = 1, 8 do
        bytes[index] = if index <= width then random:between(0, 255) else sign
    end
    return toInteger(bytes), bytes
end)

models["buffer.create"] = function(trial)
    local random = trial.random
    local size = random:between(-1, random:among(9, 300, 3000)) + random:among(0, 0.5)
    if whole(size) < 0 then
        return trial:expect(raises("size"), size)
    end
    local subject = trial:result(size)
    verify(subject, table.create(whole(size), 0))
    -- Whoever gets this memory next must clear it.
    buffer.fill(subject, 0, 255)
end

models["buffer.fromstring"] = function(trial)
    local text, bytes = texts.odd(trial.random)
    local subject = trial:result(text)
    verify(subject, bytes)
    buffer.fill(subject, 0, 1)
    Trial.require(text == texts.fromBytes(bytes), "the buffer shares the string's bytes")
end

models["buffer.tostring"] = function(trial)
    local subject, bytes = oddBuffer(trial.random)
    local text = trial:result(subject)
    buffer.fill(subject, 0, 1)
    Trial.require(text == texts.fromBytes(bytes), `it gives {Trial.show(text)}`)
end

models["buffer.len"] = function(trial)
    local subject, bytes = oddBuffer(trial.random)
    trial:expect(returns(#bytes), subject)
end

models["buffer.readstring"] = function(trial)
    local subject, bytes = oddBuffer(trial.random)
    local offset, count = trial.random:index(#bytes // 2), trial.random:index(#bytes // 2)
    local expected = if whole(count) < 0
        then raises("size")
        elseif fits(bytes, whole(offset), whole(count))
        then returns(texts.fromBytes(slice(bytes, whole(offset), whole(count))))
        else OUT_OF_BOUNDS
    trial:expect(expected, subject, offset, count)
end

models["buffer.writestring"] = function(trial)
    local random = trial.random
    local subject, bytes = oddBuffer(random)
    local text, part = texts.odd(random, 66)
    local offset, count = random:index(math.max(#bytes - #part, 0)), random:optionalIndex(#part)
    local size = whole(count, #part)
    local expected = if size < 0
        then raises("count")
        elseif size > #part then raises("string length overflow")
        else overwrite(bytes, whole(offset), slice(part, 0, size))
    trial:expect(expected, subject, offset, text, count)
    verify(subject, bytes)
end

models["buffer.copy"] = function(trial)
    local random = trial.random
    local target, bytes = oddBuffer(random)
    local source, sourceBytes = target, bytes
    if random:oneIn(2) then
        source, sourceBytes = oddBuffer(random)
    end
    local to, from = random:index(#bytes // 2), random:optionalIndex(#sourceBytes // 2)
    local count = random:optionalIndex(#sourceBytes // 2)
    local size = whole(count, #sourceBytes - whole(from, 0))
    local expected = if fits(sourceBytes, whole(from, 0), size)
        then overwrite(bytes, whole(to), slice(sourceBytes, whole(from, 0), size))
        else OUT_OF_BOUNDS
    trial:expect(expected, target, to, source, from, count)
    verify(target, bytes)
    verify(source, sourceBytes)
end

models["buffer.fill"] = function(trial)
    local random = trial.random
    local subject, bytes = oddBuffer(random)
    local offset, count = random:index(#bytes // 2), random:optionalIndex(#bytes // 2)
    local value, encoded = anyWhole(random, 1)
    local size = whole(count, #bytes - whole(offset))
    local expected = if fits(bytes, whole(offset), size)
        then overwrite(bytes, whole(offset), table.create(size, encoded[1]))
        else OUT_OF_BOUNDS
    trial:expect(expected, subject, offset, value, count)
    verify(subject, bytes)
end

-- Gives the arguments that name a run of bits, and the error if it is a wrong one.
local function anyRun(random, bytes)
    local first, count = random:index(#bytes * 8), random:between(-1, 33)
    local refusal = if whole(first) < 0
        then OUT_OF_BOUNDS
        elseif count < 0 or count > 32 then raises("bit count")
        elseif whole(first) + count > #bytes * 8 then OUT_OF_BOUNDS
        else nil
    return first, count, refusal
end

local function bitAt(bytes, position)
    return bytes[position // 8 + 1] // 2 ^ (position % 8) % 2
end

models["buffer.readbits"] = function(trial)
    local subject, bytes = oddBuffer(trial.random)
    local first, count, refusal = anyRun(trial.random, bytes)
    local number = 0
    for bit = 0, if refusal then -1 else count - 1 do
        number += bitAt(bytes, whole(first) + bit) * 2 ^ bit
    end
    trial:expect(refusal or returns(number), subject, first, count)
end

models["buffer.writebits"] = function(trial)
    local subject, bytes = oddBuffer(trial.random)
    local first, count, refusal = anyRun(trial.random, bytes)
    local value, encoded = anyWhole(trial.random, 4)
    for bit = 0, if refusal then -1 else count - 1 do
        local position = whole(first) + bit
        local change = bitAt(encoded, bit) - bitAt(bytes, position)
        bytes[position // 8 + 1] += change * 2 ^ (position % 8)
    end
    trial:expect(refusal or returns(), subject, first, count, value)
    verify(subject, bytes)
end

return models
