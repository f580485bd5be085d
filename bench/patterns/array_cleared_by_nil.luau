-- A list is emptied by storing nil from the front, and filled again by appending.

local S = tonumber((...)) or 1

local visible, sum = {}, 0
for frame = 1, 25000 * S do
    for i = 1, #visible do
        visible[i] = nil
    end
    for i = 1, 200 + frame % 100 do
        visible[#visible + 1] = i
    end
    sum += #visible
end
print(sum)
