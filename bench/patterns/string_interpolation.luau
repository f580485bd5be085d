-- Interpolated strings with numbers, booleans and nil in them.

local S = tonumber((...)) or 1

local player, sum = { name = "Ada", health = 87.5, alive = true }, 0
for i = 1, 400000 * S do
    sum += #`{player.name} #{i}: health {player.health}, alive {player.alive}, team {player.team}`
end
print(sum)
