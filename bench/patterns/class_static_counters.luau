-- A class keeps counters and a current instance in itself, beside its methods.

local S = tonumber((...)) or 1

local Particle = { created = 0 }
Particle.__index = Particle
function Particle.new(speed)
    local self = setmetatable({ speed = speed }, Particle)
    Particle.created += 1
    Particle.latest = if speed % 4 == 0 then self else nil
    return self
end
function Particle:energy()
    return self.speed + self.created % 3 + (if self.latest then 1 else 0)
end

local sum = 0
for i = 1, 600000 * S do
    sum += Particle.new(i % 10):energy()
end
print(sum)
