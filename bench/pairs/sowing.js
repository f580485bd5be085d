// Plays a game of sowing seeds round a board, choosing each move by alpha-beta search.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

// Each player has a row of pits and then a store. A side is the number of pits before its row.
const PITS = 6;
const ROW = PITS + 1;
const SIZE = ROW * 2;

class Board {
  constructor(pits, side) {
    this.pits = pits;
    this.side = side;
  }

  moves() {
    const moves = [];
    for (let pit = this.side + PITS - 1; pit >= this.side; pit--) {
      if (this.pits[pit] > 0) moves.push(pit);
    }
    return moves;
  }

  play(pit) {
    const pits = this.pits.slice();
    const side = this.side;
    const store = side + PITS;
    const otherStore = SIZE - 1 - side;
    let seeds = pits[pit];
    pits[pit] = 0;
    while (seeds > 0) {
      pit = pit === SIZE - 1 ? 0 : pit + 1;
      if (pit !== otherStore) {
        pits[pit]++;
        seeds--;
      }
    }
    if (pit >= side && pit < store && pits[pit] === 1) {
      pits[store] += pits[PITS * 2 - pit];
      pits[PITS * 2 - pit] = 0;
    }
    return new Board(pits, ROW - side);
  }

  worth(side) {
    let total = this.pits[side + PITS] * 4;
    for (let pit = side; pit < side + PITS; pit++) total += this.pits[pit];
    return total;
  }

  score() {
    return this.worth(this.side) - this.worth(ROW - this.side);
  }
}

// Negating zero would give -0, which is no small integer; hence each `| 0`.
function search(board, depth, alpha, beta) {
  if (depth === 0) return board.score();
  const moves = board.moves();
  if (moves.length === 0) return board.score();
  for (let index = 0; index < moves.length; index++) {
    const reply = search(board.play(moves[index]), depth - 1, -beta | 0, -alpha | 0);
    alpha = Math.max(alpha, -reply | 0);
    if (alpha >= beta) break;
  }
  return alpha;
}

function choose(board, depth) {
  let bestMove = -1;
  let bestScore = -1000;
  for (const move of board.moves()) {
    const score = -search(board.play(move), depth, -1000, -bestScore | 0) | 0;
    if (score > bestScore) {
      bestMove = move;
      bestScore = score;
    }
  }
  return { move: bestMove, score: bestScore };
}

module.exports = function () {
  seed = 1;
  let checksum = 0;
  for (let game = 0; game < 3; game++) {
    const pits = [];
    for (let pit = 0; pit < SIZE; pit++) pits.push(pit % ROW === PITS ? 0 : random(4) + 3);
    let board = new Board(pits, 0);
    for (let turn = 1; turn <= 30; turn++) {
      const { move, score } = choose(board, 6);
      if (move < 0) break;
      checksum += turn * (move + 1) + score;
      board = board.play(move);
    }
  }
  return checksum;
};
