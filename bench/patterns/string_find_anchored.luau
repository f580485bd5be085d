-- A tokenizer tries anchored patterns in turn at its position.

local S = tonumber((...)) or 1

local RULES = { "^%s+", "^[%a_][%w_]*", "^%d+%.?%d*", '^"[^"]*"', "^%b()", "^%p" }
local source, sum = string.rep('total = rate * 12.5 + f(a, (b)) .. "text"; ', 100), 0
for _ = 1, 230 * S do
    local position = 1
    while position <= #source do
        for kind, rule in RULES do
            local _, last = source:find(rule, position)
            if last then
                position = last + 1
                sum += kind
                break
            end
        end
    end
end
print(sum)
