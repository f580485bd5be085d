-- Odd strings, and the few operations on strings that the models are made of.
local texts = {}

local CHARACTERS = {}
for byte = 0, 255 do
    CHARACTERS[byte] = assert(loadstring(`return "\\{byte}"`))()
end

-- The bytes from `first` to `last` as a string, each through `change` if that is given.
function texts.fromBytes(bytes, first, last, change)
    local text = ""
    for index = first or 1, last or #bytes do
        text ..= CHARACTERS[if change then change(bytes[index]) else bytes[index]]
    end
    return text
end

function texts.toBytes(text)
    local bytes = {}
    for index = 1, #text do
        bytes[index] = string.byte(text, index)
    end
    return bytes
end

function texts.repeated(text, count)
    local result = ""
    for _ = 1, count do
        result ..= text
    end
    return result
end

local ALPHABETS = {
    texts.toBytes("ab"),
    texts.toBytes("ab,\0"),
    texts.toBytes("abAZ@[`{z 19_.()%\n\0\200\255"),
}

-- Gives a string and its bytes. Sizes cluster where strings stop being interned, and where blocks
-- and buffers end.
function texts.odd(random, longest)
    local edge = random:among(1, 16, 32, 40, 41, 64, 100, random:among(256, 512))
    local size = if random:oneIn(2) then random:between(0, 8) else edge + random:between(-1, 2)
    local alphabet, bytes = random:itemOf(ALPHABETS), {}
    local isAnyByte = random:oneIn(8)
    for index = 1, math.min(size, longest or size) do
        bytes[index] = if isAnyByte then random:between(0, 255) else random:itemOf(alphabet)
    end
    local text = texts.fromBytes(bytes)
    local origin = random:between(1, 4)
    if origin == 1 then
        -- A longer string now shares its bytes, and stands where its terminator was.
        texts.longer = text .. random:among("a", "b", "1", ")")
    elseif origin == 2 then
        text = string.sub(`<{text}>`, 2, -2)
    elseif origin == 3 then
        text = string.char(table.unpack(bytes))
    end
    return text, bytes
end

-- A position that may count from the end.
function texts.fromStart(position, size)
    return if position < 0 then math.max(size + position + 1, 0) else position
end

function texts.occursAt(bytes, part, start)
    for index, byte in part do
        if bytes[start + index - 1] ~= byte then
            return false
        end
    end
    return true
end

return texts
