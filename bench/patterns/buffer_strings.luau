-- Messages with a length and a text go through small buffers that are used once.

local S = tonumber((...)) or 1

local names, sum = { "join", "player moved north", string.rep("chat message ", 6) }, 0
for i = 1, 350000 * S do
    local name = names[i % 3 + 1]
    local packet = buffer.create(#name + 1)
    buffer.writeu8(packet, 0, #name)
    buffer.writestring(packet, 1, name)
    local received = buffer.fromstring(buffer.tostring(packet))
    if buffer.readstring(received, 1, buffer.readu8(received, 0)) == name then
        sum += #name
    end
end
print(sum)
