-- A dictionary of a few hundred entries is cloned for each change.

local S = tonumber((...)) or 1

local users, sum = {}, 0
for i = 1, 300 do
    users["user" .. i] = i
end
for i = 1, 17000 * S do
    users = table.clone(users)
    users["user" .. i % 300 + 1] += 1
    sum += users.user7
end
print(sum)
