-- A random generator keeps its state in an array of wide integers, and its output is compared.

local S = tonumber((...)) or 1

local state, sum = {}, 0
for i = 1, 312 do
    state[i] = integer.mul(integer.create(i), 6364136223846793005i)
end
for _ = 1, 6000 * S do
    for i = 1, 312 do
        local old, other = state[i], state[i % 312 + 1]
        local new = integer.add(integer.mul(old, 6364136223846793005i), integer.rshift(other, 33i))
        state[i] = new
        sum += if integer.lt(new, old) == integer.ult(new, old) then 1 else 0
        sum += if integer.le(new, other) == integer.ule(new, other) then 1 else 0
        sum += if integer.gt(new, 0i) == integer.ugt(new, other) then 1 else 0
        sum += if integer.ge(old, 0i) == integer.uge(old, other) then 1 else 0
    end
end
print(sum)
