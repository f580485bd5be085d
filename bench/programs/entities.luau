-- An entity-component world: sparse sets, queries as iterators, and entities that come and go.

local World = {}
World.__index = World

function World.new()
    return setmetatable({ lastId = 0, stores = {} }, World)
end

function World:spawn(components)
    self.lastId += 1
    for name, value in components do
        local store = self.stores[name] or { ids = {}, values = {}, placeOf = {} }
        self.stores[name] = store
        table.insert(store.ids, self.lastId)
        table.insert(store.values, value)
        store.placeOf[self.lastId] = #store.ids
    end
end

function World:despawn(id)
    for _, store in self.stores do
        local place = store.placeOf[id]
        if place then
            local lastId, lastValue = table.remove(store.ids), table.remove(store.values)
            if lastId ~= id then
                store.ids[place], store.values[place] = lastId, lastValue
                store.placeOf[lastId] = place
            end
            store.placeOf[id] = nil
        end
    end
end

function World:query(firstName, secondName)
    local first, second = self.stores[firstName], self.stores[secondName]
    local place = #first.ids + 1
    return function()
        while place > 1 do
            place -= 1
            local id = first.ids[place]
            local other = second.placeOf[id]
            if other then
                return id, first.values[place], second.values[other]
            end
        end
        return nil
    end
end

local function launch(world, n)
    world:spawn({
        body = { position = vector.create(n % 50, 10, n % 31) },
        motion = if n % 4 ~= 0 then { velocity = vector.create(1, n % 7, -1) } else nil,
        life = { frames = 20 + n % 40 },
    })
end

return function()
    local world, heights = World.new(), 0
    for n = 1, 2000 do
        launch(world, n)
    end
    for _ = 1, 100 do
        for _, motion, body in world:query("motion", "body") do
            motion.velocity -= vector.create(0, 0.25, 0)
            body.position += motion.velocity * 0.125
        end
        for id, life, body in world:query("life", "body") do
            life.frames -= 1
            if life.frames == 0 then
                heights += body.position.y
                world:despawn(id)
                launch(world, id * 7)
            end
        end
    end
    return heights
end
