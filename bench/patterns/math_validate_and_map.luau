-- Readings are checked for NaN and infinity, then mapped to another range and rounded.

local S = tonumber((...)) or 1

local readings, sum = {}, 0
for i = 1, 1000 do
    readings[i] = if i % 97 == 0 then math.nan elseif i % 89 == 0 then math.huge else i / 7 - 50
end
for _ = 1, 2500 * S do
    for _, x in readings do
        if math.isfinite(x) then
            sum += math.round(math.clamp(math.map(x, -50, 90, 0, 255), 0, 255)) * math.sign(x)
        elseif math.isnan(x) then
            sum += 1
        elseif math.isinf(x) then
            sum += 2
        end
    end
end
print(sum)
