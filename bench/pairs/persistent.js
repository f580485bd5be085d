// Posts transfers to an immutable map of accounts, with an immutable list of versions for undo.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

// The map is a treap. A change copies the path to its key and shares all the rest.
class Node {
  constructor(key, value, rank, left, right) {
    this.key = key;
    this.value = value;
    this.rank = rank;
    this.left = left;
    this.right = right;
  }
}

function withChildren(node, left, right) {
  return new Node(node.key, node.value, node.rank, left, right);
}

function get(node, key, fallback) {
  while (node !== null) {
    if (key === node.key) return node.value;
    node = key < node.key ? node.left : node.right;
  }
  return fallback;
}

function set(node, key, value) {
  if (node === null) return new Node(key, value, random(1000000), null, null);
  if (key < node.key) {
    const left = set(node.left, key, value);
    if (left.rank > node.rank) {
      return withChildren(left, left.left, withChildren(node, left.right, node.right));
    }
    return withChildren(node, left, node.right);
  } else if (key > node.key) {
    const right = set(node.right, key, value);
    if (right.rank > node.rank) {
      return withChildren(right, withChildren(node, node.left, right.left), right.right);
    }
    return withChildren(node, node.left, right);
  }
  return new Node(key, value, node.rank, node.left, node.right);
}

function fold(node, total, combine) {
  if (node === null) return total;
  total = combine(fold(node.left, total, combine), node.key, node.value);
  return fold(node.right, total, combine);
}

function transfer(accounts, from, to, amount) {
  const debited = set(accounts, from, get(accounts, from, 500) - amount);
  return set(debited, to, get(debited, to, 500) + amount);
}

function weigh(total, key, balance) {
  return total + (key % 10) * balance;
}

module.exports = function () {
  seed = 1;
  let accounts = null;
  let history = null;
  let checksum = 0;
  for (let step = 1; step <= 50000; step++) {
    if (history !== null && random(8) === 0) {
      accounts = history.accounts;
      history = history.rest;
    } else {
      history = { accounts, rest: history };
      accounts = transfer(accounts, random(3000), random(3000), random(100));
    }
    if (step % 1000 === 0) {
      checksum += fold(accounts, 0, weigh);
      history = null;
    }
  }
  return checksum;
};
