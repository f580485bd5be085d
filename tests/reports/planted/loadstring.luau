local function evaluate(formula, x)
    return loadstring(formula)(x) -- expect fallback: `loadstring` compiles a chunk
end

local total = 0
for i = 1, 20000 do
    total += evaluate("return (...) * 2 + 1", i)
end
print(total)
