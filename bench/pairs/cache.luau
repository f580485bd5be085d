-- Serves records by name through a least-recently-used cache that is too small to hold them all.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local Cache = {}
Cache.__index = Cache

function Cache.new(capacity)
    -- A ring through a sentinel leaves no special cases at the ends.
    local ring = {}
    ring.older, ring.newer = ring, ring
    return setmetatable({ capacity = capacity, size = 0, entries = {}, ring = ring }, Cache)
end

local function unlink(entry)
    entry.older.newer = entry.newer
    entry.newer.older = entry.older
end

function Cache:makeNewest(entry)
    local ring = self.ring
    entry.older, entry.newer = ring.older, ring
    ring.older.newer = entry
    ring.older = entry
end

function Cache:get(key)
    local entry = self.entries[key]
    if not entry then
        return nil
    end
    unlink(entry)
    self:makeNewest(entry)
    return entry.value
end

function Cache:remove(key)
    local entry = self.entries[key]
    if entry then
        unlink(entry)
        self.entries[key] = nil
        self.size -= 1
    end
end

function Cache:add(key, value)
    if self.size == self.capacity then
        self:remove(self.ring.newer.key)
    end
    local entry = { key = key, value = value, older = nil, newer = nil }
    self:makeNewest(entry)
    self.entries[key] = entry
    self.size += 1
end

return function()
    seed = 1
    local names = {}
    for id = 1, 12000 do
        table.insert(names, `user:{id}`)
    end
    local cache = Cache.new(2000)
    local checksum = 0
    for step = 1, 250000 do
        -- Most requests go to a few popular records.
        local id = random(if random(4) == 0 then #names else 1500)
        local name = names[id + 1]
        local record = cache:get(name)
        if not record then
            record = { id = id, visits = 0, scores = { id % 7, id % 11, step % 13 } }
            cache:add(name, record)
        end
        record.visits += 1
        checksum += record.visits + record.scores[step % 3 + 1]
        if step % 50 == 0 then
            cache:remove(name)
        end
    end
    return checksum + cache.size
end
