-- flags: --max-memory=8M
-- A coroutine that ran out of memory keeps its frames until it is closed. What they held must go
-- at once then, since the heap is still full.
local filler = coroutine.create(function()
	local kept = {}
	while true do
		kept[#kept + 1] = table.create(1000, 1)
	end
end)
local ok, message = coroutine.resume(filler)
assert(not ok and message == "not enough memory")
collectgarbage()
assert(gcinfo() > 4096)
coroutine.close(filler)
assert(gcinfo() < 2048)
