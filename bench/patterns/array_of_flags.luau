-- A sieve over one large array of booleans that grows by appending.

local S = tonumber((...)) or 1

local limit, isPrime, count = 1800000 * S, {}, 0
for i = 1, limit do
    isPrime[i] = true
end
for i = 2, limit do
    if isPrime[i] then
        count += 1
        for multiple = i * i, limit, i do
            isPrime[multiple] = false
        end
    end
end
print(count)
