// Splits a script of assignments into tokens and parses them into trees by recursive descent.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

const NAMES = ["width", "height", "x", "margin", "scale", "total", "offset", "gap"];
const OPERATORS = [" + ", " - ", " * ", " / "];

function writeExpression(depth) {
  const form = random(depth === 0 ? 2 : 7);
  if (form === 0) return String(random(5000));
  if (form === 1) return NAMES[random(NAMES.length)];
  const left = writeExpression(depth - 1);
  const right = writeExpression(depth - 1);
  if (form === 2) return `max(${left}, ${right})`;
  const text = left + OPERATORS[random(4)] + right;
  return form === 3 ? `(${text})` : text;
}

function isDigit(code) {
  return code >= 48 && code <= 57;
}

function isLetter(code) {
  return code >= 97 && code <= 122;
}

function tokenize(source) {
  const tokens = [];
  const length = source.length;
  let position = 0;
  while (position < length) {
    const start = position;
    const code = source.charCodeAt(position++);
    if (code > 32) {
      let kind = "symbol";
      if (isDigit(code)) {
        kind = "number";
        while (position < length && isDigit(source.charCodeAt(position))) position++;
      } else if (isLetter(code)) {
        kind = "name";
        while (position < length && isLetter(source.charCodeAt(position))) position++;
      }
      tokens.push({ kind, text: source.slice(start, position) });
    }
  }
  tokens.push({ kind: "end", text: "" });
  return tokens;
}

class Parser {
  constructor(tokens) {
    this.tokens = tokens;
    this.index = 0;
    this.token = tokens[0];
  }

  advance() {
    const token = this.token;
    this.token = this.tokens[++this.index];
    return token;
  }

  expect(text) {
    if (this.advance().text !== text) throw new Error(`expected ${text}`);
  }

  primary() {
    const token = this.advance();
    if (token.kind === "number") {
      return { kind: "number", value: Number(token.text) };
    } else if (token.kind === "name" && this.token.text === "(") {
      const operands = [];
      do {
        this.advance();
        operands.push(this.sum());
      } while (this.token.text === ",");
      this.expect(")");
      return { kind: "call", name: token.text, operands };
    } else if (token.kind === "name") {
      return { kind: "name", name: token.text };
    } else if (token.text !== "(") {
      throw new Error(`unexpected ${token.text}`);
    }
    const inner = this.sum();
    this.expect(")");
    return inner;
  }

  product() {
    let node = this.primary();
    while (this.token.text === "*" || this.token.text === "/") {
      const operator = this.advance().text;
      node = { kind: "binary", operator, left: node, right: this.primary() };
    }
    return node;
  }

  sum() {
    let node = this.product();
    while (this.token.text === "+" || this.token.text === "-") {
      const operator = this.advance().text;
      node = { kind: "binary", operator, left: node, right: this.product() };
    }
    return node;
  }

  script() {
    const statements = [];
    while (this.token.kind !== "end") {
      const target = this.advance().text;
      this.expect("=");
      statements.push({ target, value: this.sum() });
      this.expect(";");
    }
    return statements;
  }
}

function digest(node) {
  if (node.kind === "binary") {
    return (digest(node.left) * 3 + digest(node.right) + node.operator.charCodeAt(0)) % 65521;
  } else if (node.kind === "number") {
    return node.value;
  }
  let total = node.name.length;
  if (node.kind === "call") {
    for (const operand of node.operands) total += digest(operand);
  }
  return total;
}

module.exports = function () {
  seed = 1;
  const lines = [];
  for (let line = 0; line < 300; line++) {
    lines.push(`${NAMES[random(NAMES.length)]} = ${writeExpression(5)};`);
  }
  const source = lines.join("\n");
  let checksum = 0;
  for (let pass = 0; pass < 40; pass++) {
    for (const statement of new Parser(tokenize(source)).script()) {
      checksum += statement.target.length + digest(statement.value);
    }
  }
  return checksum;
};
