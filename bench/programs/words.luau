-- Dictionaries of strings: word counts, a trie, and edit distances.

local SYLLABLES = string.split("ka lu a mo ne ri sto pha qui ven dor el", " ")

local function makeText(): string
    local words, seed = {}, 7
    for index = 1, 40000 do
        local word = ""
        repeat
            seed = (seed * 1103 + 12345) % 65521
            word ..= SYLLABLES[seed % #SYLLABLES + 1]
        until seed % 5 < 2 or #word > 8
        words[index] = if index % 11 == 0 then word:upper() .. "." else word
    end
    return table.concat(words, " ")
end

local function distance(a: string, b: string): number
    local row = {}
    for j = 0, #b do
        row[j] = j
    end
    for i = 1, #a do
        local diagonal = row[0]
        row[0] = i
        for j = 1, #b do
            local replaced = diagonal + (if a:byte(i) == b:byte(j) then 0 else 1)
            diagonal = row[j]
            row[j] = math.min(replaced, diagonal + 1, row[j - 1] + 1)
        end
    end
    return row[#b]
end

return function()
    local counts, ranked, trie, total = {}, {}, {}, 0
    for word in makeText():lower():gmatch("%a+") do
        counts[word] = (counts[word] or 0) + 1
    end
    for word in counts do
        table.insert(ranked, word)
        local node = trie
        for _, code in utf8.codes(word) do
            if not node[code] then
                node[code] = {}
                total += 1
            end
            node = node[code]
        end
    end
    table.sort(ranked)
    for index = 2, #ranked do
        total += distance(ranked[index - 1], ranked[index]) * counts[ranked[index]]
    end
    return total
end
