-- Components are stored by entity number, and each is held by a different share of the entities.

local S = tonumber((...)) or 1

local stores, count, sum = {}, 60000 * S, 0
for kind = 1, 12 do
    stores[kind] = {}
    for entity = kind, count, kind + 1 do
        stores[kind][entity] = entity % 10
    end
end
for _ = 1, 16 do
    for kind = 2, 12 do
        local other = stores[kind - 1]
        for entity, value in stores[kind] do
            sum += value + (other[entity] or 0)
        end
    end
end
print(sum)
