-- A deck is shuffled and dice are thrown, from a new seed for each game.

local S = tonumber((...)) or 1

local deck, sum = {}, 0
for i = 1, 52 do
    deck[i] = i
end
for game = 1, 45000 * S do
    math.randomseed(game)
    for i = #deck, 2, -1 do
        local j = math.random(i)
        deck[i], deck[j] = deck[j], deck[i]
    end
    sum += deck[1] + math.random(1, 6) + (if math.random() < 0.5 then 1 else 0)
end
print(sum)
