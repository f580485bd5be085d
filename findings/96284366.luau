local private, recent, sum = setmetatable({}, {__mode = "k"})
for i = 1, 1 do
  local object = {}
  private[object] = {}
end
error()
--[==[ --jit=off: a dead table survives a collection in the interpreter

]==]
