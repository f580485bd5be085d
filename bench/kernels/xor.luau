-- Applies a key stream to a message, a byte at a time.

local SIZE = 8192

local function applyKey(message: buffer, key: buffer)
    for at = 0, buffer.len(message) - 1 do
        buffer.writeu8(message, at, bit32.bxor(buffer.readu8(message, at), buffer.readu8(key, at)))
    end
end

return function()
    local message, key = buffer.create(SIZE), buffer.create(SIZE)
    for at = 0, SIZE - 1 do
        buffer.writeu8(message, at, at % 251)
        buffer.writeu8(key, at, at * at % 241)
    end
    local total = 0
    for round = 1, 2000 do
        applyKey(message, key)
        total += buffer.readu8(message, round)
    end
    return total
end
