-- Plays a game of sowing seeds round a board, choosing each move by alpha-beta search.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

-- Each player has a row of pits and then a store. A side is the number of pits before its row.
local PITS = 6
local ROW = PITS + 1
local SIZE = ROW * 2

local Board = {}
Board.__index = Board

function Board.new(pits, side)
    return setmetatable({ pits = pits, side = side }, Board)
end

function Board:moves()
    local moves = {}
    for pit = self.side + PITS, self.side + 1, -1 do
        if self.pits[pit] > 0 then
            table.insert(moves, pit)
        end
    end
    return moves
end

function Board:play(pit)
    local pits, side = table.clone(self.pits), self.side
    local store, otherStore = side + ROW, SIZE - side
    local seeds = pits[pit]
    pits[pit] = 0
    while seeds > 0 do
        pit = if pit == SIZE then 1 else pit + 1
        if pit ~= otherStore then
            pits[pit] += 1
            seeds -= 1
        end
    end
    if pit > side and pit < store and pits[pit] == 1 then
        pits[store] += pits[SIZE - pit]
        pits[SIZE - pit] = 0
    end
    return Board.new(pits, ROW - side)
end

function Board:worth(side)
    local total = self.pits[side + ROW] * 4
    for pit = side + 1, side + PITS do
        total += self.pits[pit]
    end
    return total
end

function Board:score()
    return self:worth(self.side) - self:worth(ROW - self.side)
end

local function search(board, depth, alpha, beta)
    if depth == 0 then
        return board:score()
    end
    local moves = board:moves()
    if #moves == 0 then
        return board:score()
    end
    for _, move in moves do
        alpha = math.max(alpha, -search(board:play(move), depth - 1, -beta, -alpha))
        if alpha >= beta then
            break
        end
    end
    return alpha
end

local function choose(board, depth)
    local bestMove, bestScore = nil, -1000
    for _, move in board:moves() do
        local score = -search(board:play(move), depth, -1000, -bestScore)
        if score > bestScore then
            bestMove, bestScore = move, score
        end
    end
    return bestMove, bestScore
end

return function()
    seed = 1
    local checksum = 0
    for _ = 1, 3 do
        local pits = {}
        for pit = 1, SIZE do
            table.insert(pits, if pit % ROW == 0 then 0 else random(4) + 3)
        end
        local board = Board.new(pits, 0)
        for turn = 1, 30 do
            local move, score = choose(board, 6)
            if not move then
                break
            end
            checksum += turn * move + score
            board = board:play(move)
        end
    end
    return checksum
end
