// Keeps an ordered map as an AVL tree through inserts, removals and sums over ranges of keys.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

function heightOf(node) {
  return node !== null ? node.height : 0;
}

class Node {
  constructor(key, value) {
    this.key = key;
    this.value = value;
    this.height = 1;
    this.left = null;
    this.right = null;
  }

  measure() {
    this.height = Math.max(heightOf(this.left), heightOf(this.right)) + 1;
    return this;
  }

  rotateLeft() {
    const top = this.right;
    this.right = top.left;
    top.left = this.measure();
    return top.measure();
  }

  rotateRight() {
    const top = this.left;
    this.left = top.right;
    top.right = this.measure();
    return top.measure();
  }

  balance() {
    const lean = heightOf(this.left) - heightOf(this.right);
    if (lean > 1) {
      if (heightOf(this.left.left) < heightOf(this.left.right)) {
        this.left = this.left.rotateLeft();
      }
      return this.rotateRight();
    } else if (lean < -1) {
      if (heightOf(this.right.right) < heightOf(this.right.left)) {
        this.right = this.right.rotateRight();
      }
      return this.rotateLeft();
    }
    return this.measure();
  }
}

function insert(node, key, value) {
  if (node === null) return new Node(key, value);
  if (key < node.key) node.left = insert(node.left, key, value);
  else if (key > node.key) node.right = insert(node.right, key, value);
  else node.value = value;
  return node.balance();
}

function remove(node, key) {
  if (node === null) return null;
  if (key < node.key) {
    node.left = remove(node.left, key);
  } else if (key > node.key) {
    node.right = remove(node.right, key);
  } else if (node.left !== null && node.right !== null) {
    let heir = node.right;
    while (heir.left !== null) heir = heir.left;
    node.key = heir.key;
    node.value = heir.value;
    node.right = remove(node.right, heir.key);
  } else {
    return node.left ?? node.right;
  }
  return node.balance();
}

function sumRange(node, low, high) {
  if (node === null) return 0;
  if (node.key < low) return sumRange(node.right, low, high);
  if (node.key > high) return sumRange(node.left, low, high);
  return node.value + sumRange(node.left, low, high) + sumRange(node.right, low, high);
}

module.exports = function () {
  seed = 1;
  let root = null;
  let checksum = 0;
  for (let step = 1; step <= 90000; step++) {
    const action = random(10);
    const key = random(20000);
    if (action < 5) root = insert(root, key, step % 1000);
    else if (action < 9) root = remove(root, key);
    else checksum += sumRange(root, key, key + 40);
  }
  return checksum + heightOf(root);
};
