-- A name too long to be interned is set through another string with the same bytes.
local settings = { x = 1 }
settings.another_setting_with_a_name_of_more_than_forty_bytes = 1
local function get() return settings.a_setting_with_a_name_of_more_than_forty_bytes end
local function set(value) settings.a_setting_with_a_name_of_more_than_forty_bytes = value end
for _ = 1, 5000 do assert(get() == nil) end
set(7)
assert(get() == 7)

-- A lookup between two stores makes the class one that caches depend on.
local Base = { update = function() return "base" end }
Base.__index = Base
local function override() return "override" end
local function patch(class, object, key)
	class.a = 1
	class.c = 1
	class.d = 1
	local old = object[key]
	class.update = override
	class.e = 1
	class.f = 1
	class.g = 1
	return old
end
for round = 1, 5000 do
	local class = setmetatable({ name = function() end }, Base)
	class.__index = class
	local object = setmetatable({}, class)
	patch(class, object, "update")
	assert(object:update() == "override", round)
end
print("OK")
