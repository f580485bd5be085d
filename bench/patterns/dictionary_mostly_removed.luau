-- A dictionary that was once large keeps a few entries, and is walked in every frame.

local S = tonumber((...)) or 1

local players, sum = {}, 0
for i = 1, 5000 do
    players["s" .. i] = i
end
for key, id in players do
    if id % 250 ~= 0 then
        players[key] = nil
    end
end
for _ = 1, 16000 * S do
    for _, id in pairs(players) do
        sum += id
    end
end
print(sum)
