// A table that sorts, filters and takes keys. Rows are made as they come near, so it may have many.
//
// A column has a `key`, and perhaps:
//   title, help   its heading, if that is not the key, and the heading's tooltip
//   value(row)    what it sorts and filters by, if that is not `row[key]`
//   cell(row)     what it shows, if that is not the value
//   fields        those of a record that it shows, if not just its key
//   isProse       its text wraps, and takes the room that is left
import { go } from "./Address.js";
import {
  STEPS,
  button,
  clamp,
  element,
  fill,
  isSelectingText,
  onKeys,
  whenChanged,
  withAttributes,
} from "./Dom.js";
import { breakable, number, place } from "./Format.js";

const BATCH = 100;
const COLLATOR = new Intl.Collator("en", { numeric: true });

const valueOf = (column, row) => (column.value ? column.value(row) : row[column.key]);
const compare = (a, b) => (typeof a === "number" ? a - b : COLLATOR.compare(a, b));

export const PLACE_COLUMN = {
  key: "at",
  fields: ["source", "line"],
  value: place,
  cell: (at) => breakable(place(at)),
};

/** Adds a column for each field that none shows, so that a new field of the report appears. */
export function withOtherFields(columns, records) {
  const shown = new Set(columns.flatMap((column) => column.fields ?? [column.key]));
  const others = Object.keys(records[0] ?? {}).filter((key) => !shown.has(key));
  return [...columns, ...others.map((key) => ({ key }))];
}

export class Table {
  #options;
  #headings;
  #body = element("tbody");
  #message = element("p.empty");
  #rows = [];
  #cursor = -1;

  /**
   * `sort` is a column's key, after "-" for the greatest first. `open(row, how)` is called for a
   * click or Enter, and if it `opensAtOnce` also for the arrow keys, with the `how` of `go`.
   */
  constructor(options) {
    const { name, columns, rows, open } = options;
    this.#options = { sort: "", isFiltered: true, empty: "None.", ...options };
    this.#options.columns = columns.map((column) => ({
      ...column,
      isNumber: rows.length > 0 && typeof valueOf(column, rows[0]) === "number",
    }));
    this.#headings = this.#options.columns.map((column) => this.#headingOf(column));
    const table = element("table", element("thead", element("tr", this.#headings)), this.#body);
    table.hidden = rows.length === 0;
    this.node = element("div.table.scroll", table, this.#message);
    withAttributes(this.node, { id: name, role: "region", "aria-label": name });
    this.node.onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.node;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#makeUpTo(this.#body.rows.length);
    };
    this.node.tabIndex = 0;
    if (open) this.#takeInput();
  }

  /** `chosen` is the row to mark, in a table whose choice is part of the address. */
  update(address, chosen) {
    const { name, sort, isFiltered } = this.#options;
    this.#arrange(address[`sort-${name}`] ?? sort, isFiltered ? (address.filter ?? "") : "");
    if (chosen !== undefined) this.#moveTo(this.#rows.indexOf(chosen));
  }

  /** For a choice that several rows may answer to. The reader's own stays, if it is one of them. */
  markWhere(isChosen) {
    const current = this.#rows[this.#cursor];
    if (!current || !isChosen(current)) this.#moveTo(this.#rows.findIndex(isChosen));
  }

  #arrange = whenChanged((sort, filter) => {
    const { columns, rows, empty } = this.#options;
    const texts = columns.filter((column) => !column.isNumber);
    const words = filter.toLowerCase().split(" ");
    this.#rows = !filter
      ? [...rows]
      : rows.filter((row) => {
          const text = texts
            .map((column) => valueOf(column, row))
            .join("\n")
            .toLowerCase();
          return words.every((word) => text.includes(word));
        });

    const sign = sort.startsWith("-") ? -1 : 1;
    const sorted = columns.find(({ key }) => key === sort.replace(/^-/, ""));
    if (sorted) this.#rows.sort((a, b) => sign * compare(valueOf(sorted, a), valueOf(sorted, b)));
    this.#headings.forEach((heading, index) => {
      const direction = sign > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", columns[index] === sorted ? direction : "none");
    });

    this.#message.textContent = rows.length === 0 ? empty : `Nothing matches “${filter}”.`;
    this.#message.hidden = this.#rows.length > 0;
    this.#cursor = -1;
    fill(this.#body, []);
    this.#makeUpTo(0);
    this.node.scrollTop = 0;
  });

  #headingOf(column) {
    const heading = element(column.isNumber ? "th.number" : "th");
    const sort = () => {
      const now = heading.getAttribute("aria-sort");
      const descends = now === "none" ? column.isNumber : now === "ascending";
      this.#isSorting = true;
      go({ [`sort-${this.#options.name}`]: (descends ? "-" : "") + column.key });
      this.#isSorting = false;
    };
    heading.append(button("sort", sort, column.title ?? column.key));
    if (column.help) heading.title = column.help;
    return heading;
  }

  /** Who sorts wants to see the top, wherever the chosen row has gone. */
  #isSorting = false;

  #cellOf(column, row) {
    const value = valueOf(column, row);
    const content = column.cell?.(row) ?? (column.isNumber ? number(value) : String(value));
    if (column.isNumber) return element(value === 0 ? "td.number.zero" : "td.number", content);
    return column.isProse ? element("td.prose", content) : element("td", element("div", content));
  }

  #makeUpTo(index) {
    const { columns, classOf } = this.#options;
    const first = this.#body.rows.length;
    if (index < first) return;
    this.#rows.slice(first, index + BATCH).forEach((row, offset) => {
      const made = element(
        "tr",
        columns.map((column) => this.#cellOf(column, row)),
      );
      if (classOf) made.className = classOf(row);
      if (first + offset === this.#cursor) made.setAttribute("aria-current", "true");
      this.#body.append(made);
    });
  }

  #moveTo(index) {
    if (index === this.#cursor) return;
    this.#body.rows[this.#cursor]?.removeAttribute("aria-current");
    this.#cursor = index;
    if (!this.#isSorting) this.#makeUpTo(index);
    const row = this.#body.rows[index];
    row?.setAttribute("aria-current", "true");
    if (!row || this.#isSorting) return;
    const { scrollTop, clientHeight } = this.node;
    const highest = row.offsetTop - this.#headings[0].offsetHeight;
    this.node.scrollTop = clamp(
      scrollTop,
      row.offsetTop + row.offsetHeight - clientHeight,
      highest,
    );
  }

  #takeInput() {
    const { open, opensAtOnce } = this.#options;
    this.node.classList.add("opens");
    this.#body.onclick = (event) => {
      if (isSelectingText()) return;
      this.#moveTo(event.target.closest("tr").sectionRowIndex);
      open(this.#rows[this.#cursor], {});
    };
    const step = (by) => {
      this.#moveTo(clamp(this.#cursor + by, 0, this.#rows.length - 1));
      if (opensAtOnce) open(this.#rows[this.#cursor], { replaces: true });
    };
    onKeys(this.node, (key) => {
      if (this.#rows.length === 0) return null;
      if (key === "Enter") return () => open(this.#rows[Math.max(this.#cursor, 0)], {});
      return key in STEPS && (() => step(STEPS[key]));
    });
  }
}

/** A view that is tables under titles, side by side. */
export function tablesView(className, parts) {
  const node = element(`div.${className}`);
  for (const [title, table] of parts)
    node.append(element("section", element("h2", title), table.node));
  return { node, update: (address) => parts.forEach(([, table]) => table.update(address)) };
}
