// Serves records by name through a least-recently-used cache that is too small to hold them all.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Entry {
  constructor(key, value) {
    this.key = key;
    this.value = value;
    this.older = this;
    this.newer = this;
  }
}

function unlink(entry) {
  entry.older.newer = entry.newer;
  entry.newer.older = entry.older;
}

class Cache {
  constructor(capacity) {
    this.capacity = capacity;
    this.entries = new Map();
    // A ring through a sentinel leaves no special cases at the ends.
    this.ring = new Entry("", null);
  }

  makeNewest(entry) {
    const ring = this.ring;
    entry.older = ring.older;
    entry.newer = ring;
    ring.older.newer = entry;
    ring.older = entry;
  }

  get(key) {
    const entry = this.entries.get(key);
    if (entry === undefined) return null;
    unlink(entry);
    this.makeNewest(entry);
    return entry.value;
  }

  remove(key) {
    const entry = this.entries.get(key);
    if (entry !== undefined) {
      unlink(entry);
      this.entries.delete(key);
    }
  }

  add(key, value) {
    if (this.entries.size === this.capacity) this.remove(this.ring.newer.key);
    const entry = new Entry(key, value);
    this.makeNewest(entry);
    this.entries.set(key, entry);
  }
}

module.exports = function () {
  seed = 1;
  const names = [];
  for (let id = 1; id <= 12000; id++) names.push(`user:${id}`);
  const cache = new Cache(2000);
  let checksum = 0;
  for (let step = 1; step <= 250000; step++) {
    // Most requests go to a few popular records.
    const id = random(random(4) === 0 ? names.length : 1500);
    const name = names[id];
    let record = cache.get(name);
    if (record === null) {
      record = { id, visits: 0, scores: [id % 7, id % 11, step % 13] };
      cache.add(name, record);
    }
    record.visits++;
    checksum += record.visits + record.scores[step % 3];
    if (step % 50 === 0) cache.remove(name);
  }
  return checksum + cache.entries.size;
};
