// Builds a road network of objects and finds shortest paths with a binary heap of entries.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Heap {
  constructor() {
    this.entries = [];
  }

  push(town, cost) {
    const entries = this.entries;
    const entry = { town, cost };
    let index = entries.length;
    entries.push(entry);
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (entries[parent].cost <= cost) break;
      entries[index] = entries[parent];
      index = parent;
    }
    entries[index] = entry;
  }

  pop() {
    const entries = this.entries;
    const top = entries[0];
    const last = entries.pop();
    const count = entries.length;
    if (count > 0) {
      let index = 0;
      let child = 1;
      while (child < count) {
        if (child + 1 < count && entries[child + 1].cost < entries[child].cost) child++;
        if (last.cost <= entries[child].cost) break;
        entries[index] = entries[child];
        index = child;
        child = child * 2 + 1;
      }
      entries[index] = last;
    }
    return top;
  }
}

const FAR = 1000000000;

class Town {
  constructor() {
    this.roads = [];
    this.distance = FAR;
    this.previous = null;
  }

  connect(other, length) {
    this.roads.push({ to: other, length });
    other.roads.push({ to: this, length });
  }
}

function buildNetwork(count) {
  const towns = [new Town()];
  for (let index = 1; index < count; index++) {
    const town = new Town();
    for (let road = 0; road < 3; road++) {
      const other = towns[index - 1 - random(Math.min(index, 300))];
      town.connect(other, random(90) + 10);
    }
    towns.push(town);
  }
  return towns;
}

function findPaths(towns, start) {
  for (const town of towns) {
    town.distance = FAR;
    town.previous = null;
  }
  start.distance = 0;
  const heap = new Heap();
  heap.push(start, 0);
  while (heap.entries.length > 0) {
    const entry = heap.pop();
    const town = entry.town;
    if (entry.cost === town.distance) {
      const roads = town.roads;
      for (let index = 0; index < roads.length; index++) {
        const road = roads[index];
        const cost = entry.cost + road.length;
        if (cost < road.to.distance) {
          road.to.distance = cost;
          road.to.previous = town;
          heap.push(road.to, cost);
        }
      }
    }
  }
}

module.exports = function () {
  seed = 1;
  let checksum = 0;
  for (let network = 0; network < 4; network++) {
    const towns = buildNetwork(6000);
    for (let trip = 0; trip < 3; trip++) {
      findPaths(towns, towns[random(towns.length)]);
      for (let town = towns[towns.length - 1]; town !== null; town = town.previous) {
        checksum += town.distance;
      }
    }
  }
  return checksum;
};
