// Colours for source and listings. They are only colours: the text stays as it is, and nothing that
// the page links or marks depends on them.
import { element } from "./Dom.js";

const KEYWORDS =
  "and break continue do else elseif end false for function if in local nil not or repeat " +
  "return then true until while";
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const NUMBER = String.raw`\b\d[\w.]*`;

/** A pattern whose groups are named after classes. */
const tokens = (kinds) =>
  new RegExp(
    Object.entries(kinds)
      .map(([kind, pattern]) => `(?<${kind}>${pattern})`)
      .join("|"),
    "g",
  );

const LUAU = tokens({
  comment: String.raw`--\[(=*)\[[^]*?\]\2\]|--.*`,
  string: String.raw`\[(=*)\[[^]*?\]\4\]|${STRING}|'(?:[^'\\\n]|\\.)*'|\x60[^\x60\n]*\x60`,
  keyword: String.raw`\b(?:${KEYWORDS.replaceAll(" ", "|")})\b`,
  literal: NUMBER,
});

const LISTING = tokens({
  string: STRING,
  keyword: String.raw`^[A-Za-z.][\w.]*(?![\w.]|:| =)|(?<=^\S+ = )\w+`,
  value: String.raw`%\d+`,
  comment: String.raw`\b[a-z]+=[\w.]*|; `,
});

/** Pairs of a class, which may be empty, and a text. */
function split(text, pattern) {
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(["", text.slice(end, match.index)], [kind, match[0]]);
    end = match.index + match[0].length;
  }
  pieces.push(["", text.slice(end)]);
  return pieces;
}

const nodesOf = (pieces) =>
  pieces.map(([kind, text]) => (kind ? element(`span.${kind}`, text) : text));

export const colouredListing = (text) => nodesOf(split(text, LISTING));

const splitFiles = new WeakMap();

/** A comment or a string may span lines, so a file is split as a whole. */
export function colouredSource(lines, line, indent = 0) {
  if (!splitFiles.has(lines)) {
    const byLine = [[]];
    for (const [kind, text] of split(lines.join("\n"), LUAU)) {
      text.split("\n").forEach((part, index) => {
        if (index > 0) byLine.push([]);
        byLine.at(-1).push([kind, part]);
      });
    }
    splitFiles.set(lines, byLine);
  }
  const pieces = splitFiles.get(lines)[line - 1] ?? [];
  return nodesOf(pieces.map(([kind, text], index) => [kind, index ? text : text.slice(indent)]));
}
