-- `pcall` guards a path of fields, which often runs into nil.

local S = tonumber((...)) or 1

local function cityOf(user)
    return user.address.city
end

local users, sum = { { address = { city = "Oslo" } }, {}, { address = { city = "Lima" } } }, 0
for i = 1, 55000 * S do
    local ok, city = pcall(cityOf, users[i % 3 + 1])
    sum += if ok then #city else 1
end
print(sum)
