-- Lists of unknown length that go from `unpack` to a call, a builtin or a constructor.

local function count(...)
    return select("#", ...)
end

local function check(list, size, greatest)
    assert(count(table.unpack(list)) == size and count(1, 2, unpack(list)) == size + 2)
    assert(math.max(0, table.unpack(list)) == greatest)
    local copy = { 0, table.unpack(list) }
    assert(#copy == size + 1 and copy[size + 1] == (list[size] or 0))
    return table.unpack(list)
end

for round = 1, 600 do
    local size = round % 7 * (if round % 100 == 0 then 900 else 1)
    assert(count(check(table.create(size, round), size, if size == 0 then 0 else round)) == size)
end
assert(check({ 1, "5", 2 }, 3, 5) == 1)
assert(select(2, pcall(check, { 1, {} }, 2, 1)):find("invalid argument #3 to 'max'"))
assert(select(2, pcall(check, table.create(9000, 1), 9000, 1)):find("too many results to unpack"))
assert(count(table.unpack({ 1, nil, 3 })) == 3)
