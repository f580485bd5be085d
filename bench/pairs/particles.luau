-- Sprays particles that bounce off balls and a floor, with small immutable vector objects.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local Vector = {}
Vector.__index = Vector

function Vector.new(x, y, z)
    return setmetatable({ x = x, y = y, z = z }, Vector)
end

function Vector.__add(a, b)
    return Vector.new(a.x + b.x, a.y + b.y, a.z + b.z)
end

function Vector.__sub(a, b)
    return Vector.new(a.x - b.x, a.y - b.y, a.z - b.z)
end

function Vector.__mul(a, factor)
    return Vector.new(a.x * factor, a.y * factor, a.z * factor)
end

function Vector:dot(other)
    return self.x * other.x + self.y * other.y + self.z * other.z
end

function Vector:length()
    return math.sqrt(self:dot(self))
end

local GRAVITY, UP = Vector.new(0, -9.8, 0), Vector.new(0, 1, 0)

local function scatter(size)
    return Vector.new(random(201) - 100, random(101), random(201) - 100) * (size / 100)
end

local Particle = {}
Particle.__index = Particle

function Particle.new()
    local position, velocity = scatter(0.5) + UP * 6, scatter(3)
    local life = random(150) + 50
    return setmetatable({ position = position, velocity = velocity, life = life }, Particle)
end

function Particle:bounce(normal, depth)
    self.position += normal * depth
    local approach = self.velocity:dot(normal)
    if approach < 0 then
        self.velocity -= normal * (approach * 1.7)
    end
end

function Particle:step(balls, interval)
    local drag = self.velocity * (self.velocity:length() * 0.02)
    self.velocity += (GRAVITY - drag) * interval
    self.position += self.velocity * interval
    for _, ball in balls do
        local offset = self.position - ball.center
        if offset:dot(offset) < ball.radius * ball.radius then
            local distance = offset:length()
            self:bounce(offset * (1 / distance), ball.radius - distance)
        end
    end
    if self.position.y < 0 then
        self:bounce(UP, -self.position.y)
    end
    self.life -= 1
end

return function()
    seed = 1
    local balls, particles, checksum = {}, {}, 0
    for index = 1, 5 do
        table.insert(balls, { center = scatter(3), radius = 0.7 + index / 8 })
    end
    for _ = 1, 1000 do
        table.insert(particles, Particle.new())
    end
    for _ = 1, 250 do
        for index, particle in particles do
            particle:step(balls, 0.02)
            if particle.life == 0 then
                checksum += particle.position:length()
                particles[index] = Particle.new()
            end
        end
    end
    return checksum
end
