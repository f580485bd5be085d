-- One rule is evaluated against each of many records, which serves as its environment.

local S = tonumber((...)) or 1

local rule, records, sum = loadstring("return age >= 18 and score * weight or 0"), {}, 0
for i = 1, 500 do
    records[i] = { age = i % 60, score = i, weight = 2 }
end
for _ = 1, 2300 * S do
    for _, record in records do
        sum += setfenv(rule, record)()
    end
end
print(sum)
