// Reads nested lists and settings with a grammar made of parser combinators.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

// A parser takes a text and a position, and gives a value with the next position, or null.
function success(value, position) {
  return { value, position };
}

function range(first, last) {
  const low = first.charCodeAt(0);
  const high = last.charCodeAt(0);
  return (text, position) => {
    if (position >= text.length) return null;
    const code = text.charCodeAt(position);
    return code >= low && code <= high ? success(code, position + 1) : null;
  };
}

function symbol(character) {
  return range(character, character);
}

function map(parser, convert) {
  return (text, position) => {
    const result = parser(text, position);
    return result === null ? null : success(convert(result.value), result.position);
  };
}

function pair(first, second, combine) {
  return (text, position) => {
    const left = first(text, position);
    if (left === null) return null;
    const right = second(text, left.position);
    return right === null ? null : success(combine(left.value, right.value), right.position);
  };
}

function choice(parsers) {
  return (text, position) => {
    for (let index = 0; index < parsers.length; index++) {
      const parser = parsers[index];
      const result = parser(text, position);
      if (result !== null) return result;
    }
    return null;
  };
}

function some(parser) {
  return (text, position) => {
    let result = parser(text, position);
    if (result === null) return null;
    const values = [];
    while (result !== null) {
      values.push(result.value);
      position = result.position;
      result = parser(text, position);
    }
    return success(values, position);
  };
}

const keepLeft = (left, right) => left;
const keepRight = (left, right) => right;

function positional(base, zero) {
  return (digits) => {
    let total = 0;
    for (let index = 0; index < digits.length; index++) {
      total = (total * base + digits[index] - zero) % 65521;
    }
    return total;
  };
}

function makeGrammar() {
  const nested = (text, position) => value(text, position);
  const number = map(some(range("0", "9")), positional(10, 48));
  const word = map(some(range("a", "z")), positional(26, 97));
  const setting = pair(pair(word, symbol("="), keepLeft), nested, (key, item) => key + item);
  const items = map(some(pair(nested, symbol(";"), keepLeft)), positional(31, 0));
  const list = pair(symbol("["), pair(items, symbol("]"), keepLeft), keepRight);
  const value = choice([number, setting, word, list]);
  return value;
}

const WORDS = ["color", "size", "on", "title", "border", "auto"];

function write(depth) {
  const form = random(depth === 0 ? 2 : 5);
  if (form === 0) return String(random(10000));
  if (form === 1) return WORDS[random(WORDS.length)];
  if (form === 2) return `${WORDS[random(WORDS.length)]}=${write(depth - 1)}`;
  const items = [];
  for (let left = random(5); left >= 0; left--) items.push(write(depth - 1));
  return `[${items.join(";")};]`;
}

const grammar = makeGrammar();

module.exports = function () {
  seed = 1;
  const documents = [];
  for (let count = 0; count < 200; count++) documents.push(`[${write(5)};]`);
  let checksum = 0;
  for (let pass = 0; pass < 30; pass++) {
    for (const document of documents) {
      const result = grammar(document, 0);
      checksum += result.value + result.position;
    }
  }
  return checksum;
};
