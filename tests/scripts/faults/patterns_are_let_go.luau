-- flags: --max-memory 2M
-- Compiled patterns are no live data.

collectgarbage()
local before = gcinfo()
for i = 1, 3000 do
    assert(("x" .. i):match("^%a" .. i .. "%d*$"))
end
collectgarbage()
assert(gcinfo() - before < 200)
