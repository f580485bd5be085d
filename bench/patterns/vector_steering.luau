-- Agents turn towards a target, with their velocity clamped and smoothed.

local S = tonumber((...)) or 1

local agents, limit, up, sum = {}, vector.one * 2, vector.create(0, 1, 0), 0
for i = 1, 200 do
    agents[i] = { position = vector.create(i, i % 7, -i), velocity = vector.one }
end
for frame = 1, 4500 * S do
    local target = vector.create(frame % 100, 50.5, 10)
    for _, agent in agents do
        local wanted = vector.normalize(target - agent.position) * 3
        agent.velocity = vector.clamp(vector.lerp(agent.velocity, wanted, 0.25), -limit, limit)
        agent.position += agent.velocity
        sum += if vector.angle(agent.velocity, wanted, up) > 0.5 then 1 else 0
    end
end
print(sum)
