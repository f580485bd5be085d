-- `pcall` tries library functions on input that they often reject.

local S = tonumber((...)) or 1

local inputs, sum = { "12", {}, "text", 7, true }, 0
for i = 1, 16000 * S do
    local input = inputs[i % 5 + 1]
    local isNumber = pcall(math.floor, input)
    local isText = pcall(string.upper, input)
    sum += (if isNumber then 1 else 0) + (if isText then 2 else 0)
end
print(sum)
