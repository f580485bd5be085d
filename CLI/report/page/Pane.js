// A pane of source or of a listing, whose rows can be chosen and marked.
//
// A row has a `node`, or `make()` to make one when it is needed, and perhaps:
//   choice     the fields of the address that choosing it sets
//   colour()   what its node is to hold once it comes into sight
//   key        what it is known by when the pane is filled again
//   holder     an element around its node, which it shares with its neighbours
//   isTall     its height is not that of one line
import { NO_CHOICE, go } from "./Address.js";
import { STEPS, clamp, element, fill, isSelectingText, onKeys, withAttributes } from "./Dom.js";

/** The browser lays out only the parts in sight. */
const PART_ROWS = 100;
/** Those after these are made as they come near, so the browser's search does not find them. */
const ROWS_AT_FIRST = 3000;

const nodeOf = (row) => (row.node ??= row.make());

/** How closely a row answers to what was chosen. The pane scrolls to the closest. */
export const MARK = { none: 0, inlined: 1, line: 2, instruction: 3, value: 4, spill: 5, store: 6 };
const MARK_NAMES = Object.keys(MARK);

export class Pane {
  #list = element("div.code.scroll");
  #rows = [];
  #rowsOfPart = new WeakMap();
  #cursor = null;
  #isChoosing = false;
  #painter = new IntersectionObserver((entries) => this.#paint(entries), {
    root: this.#list,
    rootMargin: "100%",
  });

  constructor(name, title, ...controls) {
    withAttributes(this.#list, { id: name, role: "listbox", "aria-label": title });
    this.node = element("section.pane", element("h2", title, controls), this.#list);
    this.#list.onclick = ({ target }) => {
      const row = this.#rows.find(({ node }) => node?.contains(target));
      if (row?.choice && !isSelectingText()) this.#choose(row, {});
    };
    onKeys(this.#list, (key) => key in STEPS && (() => this.#step(STEPS[key])));
  }

  show(rows) {
    this.#rows = rows;
    this.#cursor = null;
    this.#painter.disconnect();
    const parts = [];
    for (let first = 0; first < rows.length; first += PART_ROWS) {
      const own = rows.slice(first, first + PART_ROWS);
      const part = element("div.part");
      for (const row of own) row.part = part;
      // Only a part whose height is known may be skipped, or scrolling to a row would miss it.
      part.classList.toggle("even", !own.some(({ isTall }) => isTall));
      part.style.setProperty("--rows", own.length);
      this.#rowsOfPart.set(part, own);
      if (first < ROWS_AT_FIRST || !part.matches(".even")) this.#complete(part);
      this.#painter.observe(part);
      parts.push(part);
    }
    fill(this.#list, parts);
    this.#list.scrollTo(0, 0);
  }

  /** Shows other rows, and keeps one that both have where it was: if it can, a chosen one. */
  showInPlace(rows) {
    const topOf = (row) => this.#placeOf(row).top;
    const first = this.#firstInSight();
    const inSight = this.#rows
      .slice(first, first + PART_ROWS)
      .filter((row) => topOf(row) < this.#list.clientHeight);
    const byKey = new Map(rows.map((row) => [row.key, row]));
    const cursor = this.#cursor;
    const anchor = [
      ...inSight.filter((row) => row === cursor),
      ...inSight.filter(({ mark }) => mark >= MARK.line),
      ...this.#rows.slice(first),
    ].find(({ key }) => byKey.has(key));
    const [top, left] = [anchor && topOf(anchor), this.#list.scrollLeft];
    this.show(rows);
    this.#setCursor(byKey.get(cursor?.key));
    if (anchor) this.#list.scrollTo(left, topOf(byKey.get(anchor.key)) - top);
  }

  /** `markOf` gives a row's MARK. A pane in which the choice was made does not move. */
  mark(markOf, { scrolls = true } = {}) {
    let closest = null;
    for (const row of this.#rows) {
      const mark = markOf(row);
      if (mark !== (row.mark ?? MARK.none)) {
        nodeOf(row).dataset.mark = MARK_NAMES[mark];
        row.node.setAttribute("aria-selected", mark >= MARK.line);
      }
      row.mark = mark;
      if (mark > (closest?.mark ?? MARK.none)) closest = row;
    }
    if (this.#isChoosing || (!scrolls && this.#cursor)) return;
    this.#setCursor(closest);
    if (!closest || !scrolls) return;
    // The notes under a line are what one came for, so it needs some room below.
    const { top, room } = this.#placeOf(closest);
    if (top < 0 || top > room * 0.6) this.#list.scrollBy(0, top - room / 4);
  }

  /** Its distance from the top of the pane, and the most that leaves it in sight. */
  #placeOf(row) {
    this.#complete(row.part);
    const { top, height } = row.node.getBoundingClientRect();
    return {
      top: top - this.#list.getBoundingClientRect().top,
      room: Math.max(this.#list.clientHeight - height, 0),
    };
  }

  #complete(part) {
    if (!part.firstChild)
      fill(
        part,
        this.#rowsOfPart.get(part).map((row) => row.holder ?? nodeOf(row)),
      );
  }

  #firstInSight() {
    let [low, high] = [0, this.#rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#placeOf(this.#rows[middle]).top < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #setCursor(row) {
    this.#cursor?.node.classList.remove("cursor");
    this.#cursor = row;
    if (row) nodeOf(row).classList.add("cursor");
  }

  #choose(row, how) {
    this.#setCursor(row);
    this.#isChoosing = true;
    go({ ...NO_CHOICE, ...row.choice }, how);
    this.#isChoosing = false;
  }

  #step(by) {
    const rows = this.#rows.filter((row) => row.choice || row === this.#cursor);
    const row = rows[clamp(rows.indexOf(this.#cursor) + by, 0, rows.length - 1)];
    if (!row?.choice) return;
    this.#choose(row, { replaces: true });
    const { top, room } = this.#placeOf(row);
    this.#list.scrollBy(0, top - clamp(top, 0, room));
  }

  #paint(entries) {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting || !target.isConnected) continue;
      this.#painter.unobserve(target);
      this.#complete(target);
      for (const { node, colour } of this.#rowsOfPart.get(target)) if (colour) fill(node, colour());
    }
  }
}

/** A row of code, with its line in the margin. */
export function codeNode(name, text, line) {
  const node = element(name, text);
  node.setAttribute("role", "option");
  if (line > 0) node.dataset.line = line;
  return node;
}

export const messageRow = (text) => ({ node: element("p.empty", text), isTall: true });
