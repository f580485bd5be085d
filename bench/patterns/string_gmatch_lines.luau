-- A configuration file is cut into lines, and each line into pairs.

local S = tonumber((...)) or 1

local text, sum = string.rep("host=example port=8080 mode=fast retries=3 label=primary\n", 100), 0
for _ = 1, 650 * S do
    for line in text:gmatch("[^\n]+") do
        for key, value in line:gmatch("(%w+)=(%w+)") do
            sum += #key + #value
        end
    end
end
print(sum)
