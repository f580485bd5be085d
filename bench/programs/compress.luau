-- Strings, maps and buffers: compresses a text with LZW and gets it back.

local WORDS = string.split("the quick value spills to a slot when every register is in use", " ")

local function sampleText(): string
    local words, seed = {}, 1
    for i = 1, 20000 do
        seed = seed * 48271 % 2147483647
        words[i] = WORDS[seed % #WORDS + 1]
    end
    return table.concat(words, " ")
end

local function compress(text: string): (buffer, number)
    local codes, nextCode = {}, 256
    for byte = 0, 255 do
        codes[string.char(byte)] = byte
    end
    local output, size, phrase = buffer.create(2 * #text), 0, ""
    for i = 1, #text do
        local character = string.sub(text, i, i)
        local longer = phrase .. character
        if codes[longer] then
            phrase = longer
        else
            buffer.writeu16(output, size, codes[phrase])
            size += 2
            codes[longer], nextCode = nextCode, nextCode + 1
            phrase = character
        end
    end
    buffer.writeu16(output, size, codes[phrase])
    return output, size + 2
end

local function expand(input: buffer, size: number): string
    local phrases = {}
    for byte = 0, 255 do
        phrases[byte + 1] = string.char(byte)
    end
    local previous = phrases[buffer.readu16(input, 0) + 1]
    local pieces = { previous }
    for offset = 2, size - 2, 2 do
        local phrase = phrases[buffer.readu16(input, offset) + 1]
            or previous .. string.sub(previous, 1, 1)
        table.insert(phrases, previous .. string.sub(phrase, 1, 1))
        table.insert(pieces, phrase)
        previous = phrase
    end
    return table.concat(pieces)
end

local text = sampleText()

return function()
    local packed, size = compress(text)
    assert(size < #text / 3 and expand(packed, size) == text)
end
