-- A script keeps all its state and functions in globals.

local S = tonumber((...)) or 1

position, velocity, bounces = 0, 3, 0

function bounce()
    velocity = -velocity
    bounces += 1
end

function step()
    position += velocity
    if math.abs(position) > 100 then
        bounce()
    end
end

for _ = 1, 4000000 * S do
    step()
end
print(position, bounces)
