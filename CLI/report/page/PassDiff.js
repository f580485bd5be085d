// What a pass did to the IR. A row keeps its id through all passes, so no text need be aligned.
import { KINDS } from "./Data.js";

export const keyOf = ({ kind, id }) => id * KINDS.length + kind;

/** The largest set of the numbers that is in rising order. The rows of the others have moved. */
function longestRise(numbers) {
  const ends = []; // for each length, the lowest number that a rise of that length ends in
  const previous = new Map();
  for (const number of numbers) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle] < number) low = middle + 1;
      else high = middle;
    }
    previous.set(number, ends[low - 1]);
    ends[low] = number;
  }
  const rise = new Set();
  for (let number = ends.at(-1); number !== undefined; number = previous.get(number))
    rise.add(number);
  return rise;
}

/**
 * The rows of `after`, and those of `before` that are gone, where they were. Each has a `change`:
 * "added", "removed", "changed" with what it `was`, "moved", or none.
 */
export function difference(before, after) {
  const placesBefore = new Map(before.map((row, index) => [keyOf(row), index]));
  const places = after.map((row) => placesBefore.get(keyOf(row)));
  const kept = new Set(places);
  const inOrder = longestRise(places.filter((place) => place !== undefined));

  const rows = [];
  let next = 0;
  const addRemovedBefore = (end) => {
    for (; next < end; ++next)
      if (!kept.has(next)) rows.push({ row: before[next], change: "removed" });
  };
  after.forEach((row, index) => {
    const place = places[index];
    if (inOrder.has(place)) addRemovedBefore(place);
    if (place === undefined) rows.push({ row, change: "added" });
    else if (before[place].text !== row.text)
      rows.push({ row, change: "changed", was: before[place].text });
    else rows.push({ row, change: inOrder.has(place) ? "" : "moved" });
  });
  addRemovedBefore(before.length);
  return rows;
}

export const SIGNS = { added: "+", removed: "−", changed: "~", moved: "↕" };

export function summarize(rows) {
  const counts = Object.entries(SIGNS).flatMap(([kind, sign]) => {
    const count = rows.filter(({ change }) => change === kind).length;
    return count > 0 ? [`${sign}${count}`] : [];
  });
  return counts.join(" ") || "no change";
}
