-- A loop reads the clocks at every step, to see whether its time is up.

local S = tonumber((...)) or 1

local deadline, expiry, steps = os.clock() + 3600, os.time() + 3600, 0
for _ = 1, 1600000 * S do
    if os.clock() > deadline or os.time() > expiry then
        break
    end
    steps += 1
end
print(steps)
