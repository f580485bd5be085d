-- A game's frame loop: 2,000,000 live objects, of which each frame replaces some and updates others.
local LIVE, REPLACED, UPDATED, FRAMES = 2_000_000, 10_000, 10_000, 1_000

local function spawn(id)
    return { id = id, x = id % 1000, y = id % 777, life = 1 }
end

local world = table.create(LIVE)
for id = 1, LIVE do
    world[id] = spawn(id)
end

local seed = 1
local function frame()
    for _ = 1, REPLACED do
        seed = seed * 48271 % 2147483647
        world[seed % LIVE + 1] = spawn(seed)
    end
    local first = seed % (LIVE - UPDATED)
    for place = first + 1, first + UPDATED do
        local entity = world[place]
        local step = { x = entity.y % 3, y = entity.x % 5 }
        entity.x += step.x
        entity.y += step.y
    end
end

local worst, total = 0, 0
for _ = 1, FRAMES do
    local start = os.clock()
    frame()
    local seconds = os.clock() - start
    worst, total = math.max(worst, seconds), total + seconds
end
print(`worst frame, ms: {worst * 1000}`)
print(`frame loop, ms: {total * 1000}`)
