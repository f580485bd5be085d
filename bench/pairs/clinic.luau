-- Simulates patients who queue at a clinic's desks, as timed callbacks in a priority queue.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

-- The agenda is a skew heap. Events of the same time run in the order they were planned.
local function merge(first, second)
    if not first or not second then
        return first or second
    end
    if second.time < first.time or (second.time == first.time and second.id < first.id) then
        first, second = second, first
    end
    first.left, first.right = merge(first.right, second), first.left
    return first
end

local Simulation = {}
Simulation.__index = Simulation

function Simulation.new()
    return setmetatable({ now = 0, planned = 0, agenda = nil }, Simulation)
end

function Simulation:after(delay, action)
    self.planned += 1
    local event = { time = self.now + delay, id = self.planned, action = action }
    self.agenda = merge(self.agenda, event)
end

function Simulation:run()
    while self.agenda do
        local event = self.agenda
        self.agenda = merge(event.left, event.right)
        self.now = event.time
        event.action()
    end
end

local Desk = {}
Desk.__index = Desk

function Desk.new(simulation, staff, pace)
    return setmetatable({ simulation = simulation, free = staff, pace = pace, line = {} }, Desk)
end

function Desk:visit(patient, onDone)
    table.insert(self.line, { patient = patient, since = self.simulation.now, onDone = onDone })
    self:callNext()
end

function Desk:callNext()
    if self.free == 0 or #self.line == 0 then
        return
    end
    local ticket = table.remove(self.line, 1)
    ticket.patient.waited += self.simulation.now - ticket.since
    self.free -= 1
    self.simulation:after(random(self.pace) + 1, function()
        self.free += 1
        self:callNext()
        ticket.onDone()
    end)
end

return function()
    seed = 1
    local simulation, desks = Simulation.new(), {}
    for index = 1, 12 do
        table.insert(desks, Desk.new(simulation, 4, 80 + index * 5))
    end
    local expected, checksum = 35000, 0
    local function proceed(patient)
        if patient.visits == 0 then
            checksum += patient.waited
            return
        end
        patient.visits -= 1
        desks[random(#desks) + 1]:visit(patient, function()
            proceed(patient)
        end)
    end
    local function arrive()
        proceed({ visits = random(5) + 1, waited = 0 })
        expected -= 1
        if expected > 0 then
            simulation:after(random(10) + 1, arrive)
        end
    end
    simulation:after(0, arrive)
    simulation:run()
    return checksum + simulation.now
end
