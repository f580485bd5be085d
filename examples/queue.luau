-- Simulates a bank with a coroutine for each customer, and shows what another teller buys.
--   kalua examples/queue.luau

local Simulation = {}
Simulation.__index = Simulation

function Simulation.new()
    return setmetatable({ now = 0, events = {} }, Simulation)
end

-- `events` is a binary heap, with the earliest first.
function Simulation:schedule(delay: number, process: thread)
    local events, event = self.events, { time = self.now + delay, process = process }
    local at = #events + 1
    while at > 1 and events[at // 2].time > event.time do
        events[at] = events[at // 2]
        at //= 2
    end
    events[at] = event
end

function Simulation:takeEarliest()
    local events = self.events
    local earliest, last = events[1], table.remove(events)
    local at, count = 1, #events
    while at * 2 <= count do
        local child = at * 2
        if child < count and events[child + 1].time < events[child].time then
            child += 1
        end
        if last.time <= events[child].time then
            break
        end
        events[at], at = events[child], child
    end
    if count > 0 then
        events[at] = last
    end
    return earliest
end

function Simulation:wait(delay: number)
    self:schedule(delay, coroutine.running())
    coroutine.yield()
end

function Simulation:run()
    while #self.events > 0 do
        local event = self:takeEarliest()
        self.now = event.time
        assert(coroutine.resume(event.process))
    end
end

local function randomMinutes(mean: number): number
    return -mean * math.log(1 - math.random())
end

local function meanWait(tellers: number, customers: number): number
    local bank, line, waited = Simulation.new(), {}, 0

    local function customer()
        local arrived = bank.now
        if tellers > 0 then
            tellers -= 1
        else
            table.insert(line, coroutine.running())
            coroutine.yield()
        end
        waited += bank.now - arrived
        bank:wait(randomMinutes(3.6))
        if #line > 0 then
            bank:schedule(0, table.remove(line, 1))
        else
            tellers += 1
        end
    end

    local function door()
        for _ = 1, customers do
            bank:schedule(0, coroutine.create(customer))
            bank:wait(randomMinutes(1))
        end
    end

    bank:schedule(0, coroutine.create(door))
    bank:run()
    return waited / customers
end

math.randomseed(7)
for tellers = 4, 7 do
    print(string.format("%d tellers: a wait of %.2f minutes", tellers, meanWait(tellers, 20000)))
end
