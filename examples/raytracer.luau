-- Traces three spheres over a chequered floor and draws them in the terminal.
--   kalua examples/raytracer.luau [-a COLUMNS]

type Sphere = { centre: vector, radius: number, shade: number, mirror: number }

local COLUMNS = tonumber((...)) or 78
local ROWS = COLUMNS * 0.3 // 1
local SAMPLES = 6 -- rays per character, each way
local RAMP = " .:-=+*#%@"
local LIGHT = vector.normalize(vector.create(-0.6, 1, -0.7))
local UP = vector.create(0, 1, 0)

local spheres: { Sphere } = {
    { centre = vector.create(0, 1, 5), radius = 1, shade = 1, mirror = 0.15 },
    { centre = vector.create(-2.1, 0.7, 4.6), radius = 0.7, shade = 0.9, mirror = 0.5 },
    { centre = vector.create(1.9, 0.5, 4), radius = 0.5, shade = 1, mirror = 0 },
}

local function nearestSphere(origin: vector, direction: vector): (Sphere?, number)
    local nearest, distance = nil, math.huge
    for _, sphere in spheres do
        local toCentre = sphere.centre - origin
        local along = vector.dot(toCentre, direction)
        local inside = sphere.radius ^ 2 - vector.dot(toCentre, toCentre) + along * along
        if inside > 0 then
            local entry = along - math.sqrt(inside)
            if entry > 0.001 and entry < distance then
                nearest, distance = sphere, entry
            end
        end
    end
    return nearest, distance
end

local function daylight(point: vector, normal: vector): number
    if nearestSphere(point, LIGHT) then
        return 0.15
    end
    return 0.15 + 0.85 * math.max(0, vector.dot(normal, LIGHT))
end

local function trace(origin: vector, direction: vector, bounces: number): number
    local sphere, distance = nearestSphere(origin, direction)
    if sphere then
        local point = origin + direction * distance
        local normal = (point - sphere.centre) / sphere.radius
        local brightness = sphere.shade * daylight(point, normal)
        if bounces == 0 or sphere.mirror == 0 then
            return brightness
        end
        local reflected = direction - normal * (2 * vector.dot(direction, normal))
        return math.lerp(brightness, trace(point, reflected, bounces - 1), sphere.mirror)
    elseif direction.y < 0 then
        local point = origin - direction * (origin.y / direction.y)
        local isLight = (math.floor(point.x) + math.floor(point.z)) % 2 == 0
        return (if isLight then 0.55 else 0.15) * daylight(point, UP)
    end
    return 0
end

local function character(column: number, row: number): string
    local eye = vector.create(0, 1.3, 0)
    local total = 0
    for i = 0, SAMPLES - 1 do
        for j = 0, SAMPLES - 1 do
            local x = ((column + i / SAMPLES) / COLUMNS - 0.5) * 1.4
            local y = (0.26 - (row + j / SAMPLES) / ROWS) * 0.8
            total += trace(eye, vector.normalize(vector.create(x, y, 1)), 3)
        end
    end
    local level = math.clamp(math.floor(total / SAMPLES ^ 2 * #RAMP) + 1, 1, #RAMP)
    return string.sub(RAMP, level, level)
end

local start = os.clock()
for row = 0, ROWS - 1 do
    local line = table.create(COLUMNS)
    for column = 0, COLUMNS - 1 do
        table.insert(line, character(column, row))
    end
    print(table.concat(line))
end
print(string.format("%d rays in %.1f ms", COLUMNS * ROWS * SAMPLES ^ 2, (os.clock() - start) * 1000))
