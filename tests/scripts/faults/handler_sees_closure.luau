-- An error handler gets the real closure of an inlined call, whether that was allocated or not.
local function raiser() return (debug.info(2, "f")) end
local function caller() return (debug.info(3, "f")) end
local failing = setmetatable({}, { __concat = function() return nil + 1 end })

local made
local function fresh(value, i)
	local function add() return value + i end
	local sum = add()
	return sum
end
local function each(f, value) return (f(value)) end
for i = 1, 3000 do
	local _, found = xpcall(fresh, raiser, if i % 100 == 0 then {} else 1, i)
	if i % 100 == 0 then assert(not pcall(found) and select(2, pcall(found)):find("table and number")) end

	made = function(value) return value .. i end
	_, found = xpcall(each, caller, made, if i % 100 == 0 then failing else "")
	assert(i % 100 ~= 0 or found == made)
end
print("OK")
