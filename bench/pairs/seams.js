// Narrows a picture by cutting out its cheapest seams, with rows of numbers built by appending.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

function paint(width, height) {
  const picture = [];
  for (let y = 0; y < height; y++) {
    const row = [];
    let shade = random(256);
    for (let x = 0; x < width; x++) {
      shade = (shade + random(31) + 241) % 256;
      row.push(shade);
    }
    picture.push(row);
  }
  return picture;
}

function contrast(picture) {
  const energy = [];
  const height = picture.length;
  for (let y = 0; y < height; y++) {
    const row = picture[y];
    const above = picture[Math.max(y - 1, 0)];
    const below = picture[Math.min(y + 1, height - 1)];
    const line = [];
    const width = row.length;
    for (let x = 0; x < width; x++) {
      const across = row[Math.min(x + 1, width - 1)] - row[Math.max(x - 1, 0)];
      line.push(Math.abs(across) + Math.abs(below[x] - above[x]));
    }
    energy.push(line);
  }
  return energy;
}

// Gives the cost of the cheapest seam from the top to each pixel.
function accumulate(energy) {
  const costs = [energy[0]];
  for (let y = 1; y < energy.length; y++) {
    const above = costs[y - 1];
    const row = energy[y];
    const line = [];
    const width = row.length;
    for (let x = 0; x < width; x++) {
      const best = Math.min(above[Math.max(x - 1, 0)], above[Math.min(x + 1, width - 1)]);
      line.push(row[x] + Math.min(best, above[x]));
    }
    costs.push(line);
  }
  return costs;
}

function cheapest(line, first, last) {
  let best = first;
  for (let x = first + 1; x <= last; x++) {
    if (line[x] < line[best]) best = x;
  }
  return best;
}

function without(row, skipped) {
  const kept = [];
  for (let x = 0; x < row.length; x++) {
    if (x !== skipped) kept.push(row[x]);
  }
  return kept;
}

function cutSeam(picture) {
  const costs = accumulate(contrast(picture));
  const width = picture[0].length;
  const height = picture.length;
  let x = cheapest(costs[height - 1], 0, width - 1);
  const cost = costs[height - 1][x];
  for (let y = height - 1; y >= 0; y--) {
    x = cheapest(costs[y], Math.max(x - 1, 0), Math.min(x + 1, width - 1));
    picture[y] = without(picture[y], x);
  }
  return cost;
}

module.exports = function () {
  seed = 1;
  const picture = paint(240, 120);
  let checksum = 0;
  for (let seam = 0; seam < 50; seam++) checksum += cutSeam(picture);
  return checksum;
};
