-- An object does not keep the table that its metatable once named as `__index`.
local weak = setmetatable({}, { __mode = "v" })
local meta = {}
local function new()
	weak.former = { value = "former" }
	meta.__index = weak.former
	return setmetatable({}, meta)
end
local function read(object) return object.value end
local object = new()
for _ = 1, 2000 do assert(read(object) == "former") end
meta.__index = { value = "later" }
collectgarbage("collect")
assert(weak.former == nil)
for _ = 1, 2000 do assert(read(object) == "later") end
object.added = true
assert(object.added and object.value == "later")
print("OK")
