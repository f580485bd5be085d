-- Records are sorted by two fields, with a comparator.

local S = tonumber((...)) or 1

local players, sum = {}, 0
for i = 1, 3000 do
    players[i] = { name = "p" .. i, score = 0 }
end
for round = 1, 43 * S do
    for i, player in players do
        player.score = (i * 7919 + round) % 500
    end
    table.sort(players, function(a, b)
        if a.score ~= b.score then
            return a.score > b.score
        end
        return a.name < b.name
    end)
    sum += tonumber(players[1].name:sub(2))
end
print(sum)
