-- Code that was compiled before any table was weak still makes garbage for a loop that waits.
local function churnUntil(isDone)
	while not isDone() do local _ = { 1, 2, 3 } end
end
local calls = 0
for _ = 1, 2000 do churnUntil(function() calls += 1 return calls % 3 == 0 end) end
local weak = loadstring("return setmetatable({ {} }, { __mode = 'v' })")()
churnUntil(function()
	calls += 1
	assert(calls < 1e7)
	return weak[1] == nil
end)
print("OK")
