-- A cache evicts its least recently used entry, with a linked list beside the dictionary.

local S = tonumber((...)) or 1

local ring, entries, size, hits, seed = {}, {}, 0, 0, 1
ring.older, ring.newer = ring, ring
for _ = 1, 110000 * S do
    seed = seed * 16807 % 2147483647
    local key = seed % 3000
    local entry = entries[key]
    if entry then
        hits += 1
        entry.older.newer, entry.newer.older = entry.newer, entry.older
    else
        entry = { key = key }
        entries[key] = entry
        size += 1
    end
    entry.older, entry.newer = ring.older, ring
    ring.older.newer, ring.older = entry, entry
    if size > 1000 then
        local oldest = ring.newer
        ring.newer, oldest.newer.older = oldest.newer, ring
        entries[oldest.key] = nil
        size -= 1
    end
end
print(hits)
