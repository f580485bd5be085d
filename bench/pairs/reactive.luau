-- Updates a graph of computed cells that track what they read, and tells listeners of changes.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local Emitter = {}
Emitter.__index = Emitter

function Emitter.new()
    return setmetatable({ listeners = {} }, Emitter)
end

function Emitter:on(event, listener)
    self.listeners[event] = self.listeners[event] or {}
    table.insert(self.listeners[event], listener)
end

function Emitter:emit(event, value)
    for _, listener in self.listeners[event] do
        listener(value)
    end
end

local Cell = {}
Cell.__index = Cell

local computing = nil

function Cell.new(value, formula)
    local self = { value = value, formula = formula, isStale = formula ~= nil, readers = {} }
    return setmetatable(self, Cell)
end

function Cell:get()
    if computing and not table.find(self.readers, computing) then
        table.insert(self.readers, computing)
    end
    if self.isStale then
        local outer = computing
        computing = self
        self.value, self.isStale = self.formula(), false
        computing = outer
    end
    return self.value
end

-- Readers are dropped, since a formula may read other cells when it next runs.
function Cell:invalidateReaders()
    local readers = self.readers
    while #readers > 0 do
        local reader = table.remove(readers)
        if not reader.isStale then
            reader.isStale = true
            reader:invalidateReaders()
        end
    end
end

function Cell:set(value)
    if value ~= self.value then
        self.value = value
        self:invalidateReaders()
    end
end

local function makeFormula(cells)
    local a, b, c = cells[random(#cells) + 1], cells[random(#cells) + 1], cells[random(#cells) + 1]
    local form = random(3)
    if form == 0 then
        return function()
            return (a:get() + b:get()) % 1000
        end
    elseif form == 1 then
        return function()
            return math.abs(a:get() - c:get())
        end
    end
    return function()
        return if a:get() < 500 then b:get() else c:get()
    end
end

return function()
    seed = 1
    local inputs = {}
    for _ = 1, 60 do
        table.insert(inputs, Cell.new(random(1000), nil))
    end
    local layer = inputs
    for _ = 1, 7 do
        local above = {}
        for _ = 1, 60 do
            table.insert(above, Cell.new(0, makeFormula(layer)))
        end
        layer = above
    end
    local emitter, checksum = Emitter.new(), 0
    for _, cell in layer do
        local shown = 0
        emitter:on("frame", function()
            local value = cell:get()
            if value ~= shown then
                emitter:emit("change", math.abs(value - shown))
                shown = value
            end
        end)
    end
    emitter:on("change", function(difference)
        checksum += difference
    end)
    emitter:on("edit", function(value)
        inputs[random(#inputs) + 1]:set(value)
    end)
    for frame = 1, 3000 do
        emitter:emit("edit", random(1000))
        emitter:emit("frame", frame)
    end
    return checksum
end
