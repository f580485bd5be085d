// Undoes what PagePacking.cpp does.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const BASE = DIGITS.length / 2;

function numbersIn(text) {
  const numbers = [];
  let [value, weight] = [0, 1];
  for (const character of text) {
    const digit = DIGITS.indexOf(character);
    value += (digit % BASE) * weight;
    weight *= BASE;
    if (digit >= BASE) continue;
    numbers.push(value % 2 ? (1 - value) / 2 : value / 2);
    [value, weight] = [0, 1];
  }
  return numbers;
}

function numbersOf({ $steps }) {
  let last = 0;
  return numbersIn($steps).map((step) => (last += step));
}

function textsOf({ $wordings, $blanks }, wordings) {
  const blanks = numbersIn($blanks).values();
  const last = {};
  const filled = (_, before) => before + (last[before] = (last[before] ?? 0) + blanks.next().value);
  return numbersIn($wordings).map((index) => wordings[index].replace(/(.)\n/g, filled));
}

function recordsOf({ $fields, $columns }) {
  const records = $columns[0].map(() => ({}));
  $fields.forEach((name, field) =>
    records.forEach((record, index) => (record[name] = $columns[field][index])),
  );
  return records;
}

/** `wordings` is a function, so that they are read only once a listing is. */
export function unpack(value, wordings) {
  if (value === null || typeof value !== "object") return value;
  if ("$steps" in value) return numbersOf(value);
  if ("$wordings" in value) return textsOf(value, wordings());
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value))
    value[key] = unpack(value[key], wordings);
  return "$fields" in value ? recordsOf(value) : value;
}
