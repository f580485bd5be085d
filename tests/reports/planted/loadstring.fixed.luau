local evaluate = loadstring("return (...) * 2 + 1")

local total = 0
for i = 1, 20000 do
    total += evaluate(i)
end
print(total)
