-- Status fields of long-lived objects are set and removed, and the objects are walked.

local S = tonumber((...)) or 1

local EFFECTS, units, sum = { "burning", "frozen", "stunned", "hasted", "hidden" }, {}, 0
for i = 1, 500 do
    units[i] = { health = 100, armour = i % 5 }
end
for frame = 1, 2100 * S do
    for i, unit in units do
        unit[EFFECTS[(frame + i) % 5 + 1]] = frame
        unit[EFFECTS[(frame + i + 2) % 5 + 1]] = nil
        unit.target = if (frame + i) % 3 == 0 then i else nil
        for _, value in unit do
            sum += value
        end
    end
end
print(sum)
