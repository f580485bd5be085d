-- Runs pipelines of four kinds of task, which pass jobs through queues and take turns.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local function class(base)
    local new = setmetatable({}, base)
    new.__index = new
    return new
end

local Queue = class()

function Queue.new()
    return setmetatable({ first = nil, last = nil, size = 0 }, Queue)
end

function Queue:push(item)
    local link = { item = item, next = nil }
    if self.size == 0 then
        self.first = link
    else
        self.last.next = link
    end
    self.last = link
    self.size += 1
end

function Queue:pop()
    local link = self.first
    self.first = link.next
    self.size -= 1
    return link.item
end

local Scheduler = class()

function Scheduler.new()
    return setmetatable({ urgent = Queue.new(), normal = Queue.new(), turns = 0 }, Scheduler)
end

function Scheduler:send(task, job)
    task.inbox:push(job)
    if task.inbox.size == 1 then
        self:wake(task)
    end
end

function Scheduler:wake(task)
    local queue = if task:isUrgent() then self.urgent else self.normal
    queue:push(task)
end

function Scheduler:run()
    while self.urgent.size + self.normal.size > 0 do
        local task = if self.urgent.size > 0 then self.urgent:pop() else self.normal:pop()
        local job = task.inbox:pop()
        if task.inbox.size > 0 then
            self:wake(task)
        end
        self.turns += 1
        task:handle(job, self)
    end
end

local Task = class()

function Task.new(kind)
    return setmetatable({ inbox = Queue.new() }, kind)
end

function Task:isUrgent()
    return self.inbox.size > 4
end

local Source = class(Task)

function Source.new(target)
    local self = Task.new(Source)
    self.target = target
    return self
end

function Source:handle(job, scheduler)
    scheduler:send(self.target, { value = random(1000), steps = random(3) })
    if job.steps > 1 then
        job.steps -= 1
        scheduler:send(self, job)
    end
end

local Router = class(Task)

function Router.new(targets)
    local self = Task.new(Router)
    self.targets = targets
    return self
end

function Router:handle(job, scheduler)
    scheduler:send(self.targets[job.value % #self.targets + 1], job)
end

local Worker = class(Task)

function Worker.new(target, factor)
    local self = Task.new(Worker)
    self.target, self.factor = target, factor
    return self
end

function Worker:handle(job, scheduler)
    job.value = (job.value * self.factor + 1) % 10007
    job.steps -= 1
    scheduler:send(if job.steps > 0 then self else self.target, job)
end

local Sink = class(Task)

function Sink.new()
    local self = Task.new(Sink)
    self.digest = 0
    return self
end

function Sink:isUrgent()
    return true
end

function Sink:handle(job)
    self.digest = (self.digest * 31 + job.value) % 1000003
end

return function()
    seed = 1
    local scheduler, sink = Scheduler.new(), Sink.new()
    for _ = 1, 10 do
        local workers = {}
        for factor = 2, 5 do
            table.insert(workers, Worker.new(sink, factor))
        end
        local router = Router.new(workers)
        for _ = 1, 3 do
            scheduler:send(Source.new(router), { value = 0, steps = 4000 })
        end
    end
    scheduler:run()
    return sink.digest + scheduler.turns
end
