-- A table may have more named fields than a shape can list.
local function fields(form, count)
	local parts = {}
	for index = 1, count do
		parts[index] = form:gsub("#", index)
	end
	return table.concat(parts, " ")
end

for _, count in { 20, 127, 128, 129, 300 } do
	for _, source in {
		`return \{ {fields("k# = -#,", count)} }`,
		`local t = \{} {fields("t.k# = -#", count)} return t`,
		`local t for _ = 1, 2 do t = \{ {fields("k# = -#,", count)} } end return t`,
	} do
		local make = assert(loadstring(source))
		local made = {}
		for round = 1, 12 do
			made[round] = make()
		end
		for _, wide in made do
			local index = 0
			for key, value in wide do
				index += 1
				assert(key == "k" .. index and value == -index and wide[key] == value)
			end
			assert(index == count)
		end
	end
end
