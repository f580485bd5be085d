-- Each walk of this loop finds one more variable that changes its type, until the budget runs out.
local names, ones, shifts = {}, {}, {}
for i = 1, 190 do
	names[i], ones[i], shifts[i] = `v{i}`, "1", `v{i} = v{i + 1}`
end
local rotate = loadstring(
	`local {table.concat(names, ",")} = {table.concat(ones, ",")} for i = 1, ... do `
		.. table.concat(shifts, " ", 1, 189)
		.. ' v190 = if i % 2 == 0 then "even" else i end return v1, v2'
)
for _ = 1, 3 do
	local first, second = rotate(20000)
	assert(first == 19811 and second == "even")
end
print("OK")
