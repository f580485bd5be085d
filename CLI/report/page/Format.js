import { element } from "./Dom.js";

const DIGITS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const FRACTION = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export const number = (value) => (Math.abs(value) < 1 ? FRACTION : DIGITS).format(value);
export const signed = (value) => (value > 0 ? `+${number(value)}` : number(value));
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const place = ({ source, line }) => (line > 0 ? `${source}:${line}` : source);

/** A path that wraps after a slash, before it would within a name. */
export const breakable = (path) =>
  path.split(/(?<=\/)/).flatMap((part, index) => (index > 0 ? [element("wbr"), part] : [part]));

export function duration(microseconds) {
  if (microseconds < 1000) return `${number(microseconds)} µs`;
  if (microseconds < 1e6) return `${number(microseconds / 1000)} ms`;
  return `${(microseconds / 1e6).toFixed(2)} s`;
}

/** A sentence, with what it quotes in backticks set as code. */
export const prose = (text) =>
  text.split(/(`[^`]*`)/).map((part, index) => (index % 2 ? element("code", part) : part));

export const adviceText = (advice) =>
  advice && element("div.advice", element("b", "To change: "), prose(advice));

export const remarkText = ({ kind, message }) => [element("b", `${kind}: `), ...prose(message)];
