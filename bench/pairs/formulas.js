// Evaluates trees of six node classes with inheritance, after a visitor folds their constants.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Expression {
  isConstant() {
    return false;
  }
}

class Constant extends Expression {
  constructor(value) {
    super();
    this.value = value;
  }

  isConstant() {
    return true;
  }

  eval(inputs) {
    return this.value;
  }

  accept(visitor) {
    return visitor.visitLeaf(this);
  }
}

class Input extends Expression {
  constructor(slot) {
    super();
    this.slot = slot;
  }

  eval(inputs) {
    return inputs[this.slot];
  }

  accept(visitor) {
    return visitor.visitLeaf(this);
  }
}

class Binary extends Expression {
  constructor(left, right) {
    super();
    this.left = left;
    this.right = right;
  }

  accept(visitor) {
    return visitor.visitBinary(this);
  }
}

class Sum extends Binary {
  eval(inputs) {
    return this.left.eval(inputs) + this.right.eval(inputs);
  }
}

class Product extends Binary {
  eval(inputs) {
    return (this.left.eval(inputs) * this.right.eval(inputs)) % 1009;
  }
}

class Gap extends Binary {
  eval(inputs) {
    return Math.abs(this.left.eval(inputs) - this.right.eval(inputs));
  }
}

class Choice extends Expression {
  constructor(test, even, odd) {
    super();
    this.test = test;
    this.even = even;
    this.odd = odd;
  }

  eval(inputs) {
    return this.test.eval(inputs) % 2 === 0 ? this.even.eval(inputs) : this.odd.eval(inputs);
  }

  accept(visitor) {
    return visitor.visitChoice(this);
  }
}

class Folder {
  constructor() {
    this.folded = 0;
  }

  visitLeaf(node) {
    return node;
  }

  visitBinary(node) {
    const copy = new node.constructor(node.left.accept(this), node.right.accept(this));
    if (copy.left.isConstant() && copy.right.isConstant()) {
      this.folded++;
      return new Constant(copy.eval(null));
    }
    return copy;
  }

  visitChoice(node) {
    const test = node.test.accept(this);
    if (test.isConstant()) {
      this.folded++;
      return test.value % 2 === 0 ? node.even.accept(this) : node.odd.accept(this);
    }
    return new Choice(test, node.even.accept(this), node.odd.accept(this));
  }
}

const OPERATORS = [Sum, Product, Gap];

function generate(depth) {
  if (depth === 0 || random(10) === 0) {
    return random(2) === 0 ? new Constant(random(100)) : new Input(random(4));
  } else if (random(7) === 0) {
    return new Choice(generate(depth - 1), generate(depth - 1), generate(depth - 1));
  }
  return new OPERATORS[random(3)](generate(depth - 1), generate(depth - 1));
}

module.exports = function () {
  seed = 1;
  const folder = new Folder();
  let checksum = 0;
  for (let count = 0; count < 150; count++) {
    const formula = generate(8).accept(folder);
    for (let row = 1; row <= 50; row++) {
      checksum += formula.eval([row, random(100), random(10), row % 7]);
    }
  }
  return checksum + folder.folded;
};
