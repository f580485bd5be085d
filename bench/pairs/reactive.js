// Updates a graph of computed cells that track what they read, and tells listeners of changes.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Emitter {
  constructor() {
    this.listeners = new Map();
  }

  on(event, listener) {
    if (!this.listeners.has(event)) this.listeners.set(event, []);
    this.listeners.get(event).push(listener);
  }

  emit(event, value) {
    const listeners = this.listeners.get(event);
    for (let index = 0; index < listeners.length; index++) listeners[index](value);
  }
}

let computing = null;

class Cell {
  constructor(value, formula) {
    this.value = value;
    this.formula = formula;
    this.isStale = formula !== null;
    this.readers = [];
  }

  get() {
    if (computing !== null && !this.readers.includes(computing)) this.readers.push(computing);
    if (this.isStale) {
      const outer = computing;
      computing = this;
      this.value = this.formula();
      this.isStale = false;
      computing = outer;
    }
    return this.value;
  }

  // Readers are dropped, since a formula may read other cells when it next runs.
  invalidateReaders() {
    const readers = this.readers;
    while (readers.length > 0) {
      const reader = readers.pop();
      if (!reader.isStale) {
        reader.isStale = true;
        reader.invalidateReaders();
      }
    }
  }

  set(value) {
    if (value !== this.value) {
      this.value = value;
      this.invalidateReaders();
    }
  }
}

function makeFormula(cells) {
  const a = cells[random(cells.length)];
  const b = cells[random(cells.length)];
  const c = cells[random(cells.length)];
  const form = random(3);
  if (form === 0) return () => (a.get() + b.get()) % 1000;
  if (form === 1) return () => Math.abs(a.get() - c.get());
  return () => (a.get() < 500 ? b.get() : c.get());
}

module.exports = function () {
  seed = 1;
  const inputs = [];
  for (let index = 0; index < 60; index++) inputs.push(new Cell(random(1000), null));
  let layer = inputs;
  for (let level = 0; level < 7; level++) {
    const above = [];
    for (let index = 0; index < 60; index++) above.push(new Cell(0, makeFormula(layer)));
    layer = above;
  }
  const emitter = new Emitter();
  let checksum = 0;
  for (const cell of layer) {
    let shown = 0;
    emitter.on("frame", () => {
      const value = cell.get();
      if (value !== shown) {
        emitter.emit("change", Math.abs(value - shown));
        shown = value;
      }
    });
  }
  emitter.on("change", (difference) => {
    checksum += difference;
  });
  emitter.on("edit", (value) => inputs[random(inputs.length)].set(value));
  for (let frame = 1; frame <= 3000; frame++) {
    emitter.emit("edit", random(1000));
    emitter.emit("frame", frame);
  }
  return checksum;
};
