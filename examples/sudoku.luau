-- Solves a sudoku by filling the most constrained cell first, with bit sets of the digits in use.
--   kalua examples/sudoku.luau [-a PUZZLE]     81 characters, with dots for the empty cells

local puzzle = ...
    or "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
assert(#puzzle == 81, "a puzzle has 81 characters")

local cells = table.create(81, 0)
local rows, columns, boxes = table.create(9, 0), table.create(9, 0), table.create(9, 0)
local guesses = 0

local function groupsOf(cell: number): (number, number, number)
    local row, column = (cell - 1) // 9, (cell - 1) % 9
    return row + 1, column + 1, row // 3 * 3 + column // 3 + 1
end

local function candidates(cell: number): number
    local row, column, box = groupsOf(cell)
    return bit32.band(bit32.bnot(bit32.bor(rows[row], columns[column], boxes[box])), 0b11_1111_1110)
end

-- Places the digit, or takes it back if it is there.
local function toggle(cell: number, digit: number)
    local row, column, box = groupsOf(cell)
    local bit = bit32.lshift(1, digit)
    rows[row] = bit32.bxor(rows[row], bit)
    columns[column] = bit32.bxor(columns[column], bit)
    boxes[box] = bit32.bxor(boxes[box], bit)
    cells[cell] = bit32.bxor(cells[cell], digit)
end

local function countBits(set: number): number
    local count = 0
    while set ~= 0 do
        set = bit32.band(set, set - 1)
        count += 1
    end
    return count
end

local function solve(): boolean
    local best, fewest = nil, 10
    for cell, digit in cells do
        local count = if digit == 0 then countBits(candidates(cell)) else 10
        if count < fewest then
            best, fewest = cell, count
        end
    end
    if not best then
        return true
    end
    local untried = candidates(best)
    while untried ~= 0 do
        local digit = bit32.countrz(untried)
        untried = bit32.band(untried, untried - 1)
        guesses += 1
        toggle(best, digit)
        if solve() then
            return true
        end
        toggle(best, digit)
    end
    return false
end

for cell = 1, 81 do
    local digit = tonumber(string.sub(puzzle, cell, cell)) or 0
    if digit ~= 0 then
        assert(bit32.extract(candidates(cell), digit) == 1, `the {digit} in cell {cell} clashes`)
        toggle(cell, digit)
    end
end

assert(solve(), "the puzzle has no solution")
for first = 1, 81, 9 do
    print(table.concat(cells, " ", first, first + 8))
end
print(`solved in {guesses} guesses`)
