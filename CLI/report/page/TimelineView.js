// When functions were compiled, native code was left, and garbage was collected.
import { painted } from "./Activities.js";
import { address, go } from "./Address.js";
import { compilations, sum, time } from "./Data.js";
import { button, clamp, element, fill, onKeys, whenChanged, withAttributes } from "./Dom.js";
import { countOf, duration, number } from "./Format.js";
import { isInSource, openPlace } from "./Links.js";
import { PLACE_COLUMN, Table } from "./Table.js";

const SLICES = 120;
const TICKS = 6;

/** Each kind of event, and the activity whose colour it has. */
const LANES = {
  compilation: "compiling",
  exit: "interpreted",
  "minor collection": "collecting",
  "major step": "collecting",
};

const inMilliseconds = (key, title, value) => ({
  key,
  title,
  value,
  cell: (event) => (value(event) / 1000).toFixed(3),
});

const COLUMNS = [
  inMilliseconds("start", "at, ms", ({ start }) => start),
  inMilliseconds("length", "lasting, ms", ({ start, end }) => end - start),
  { key: "kind" },
  { key: "count", help: "Events that came close together are one row" },
  { key: "function" },
  PLACE_COLUMN,
  { key: "reason", isProse: true },
];

/** -1 unless the address names one. */
const sliceIn = ({ slice }) => (/^\d+$/.test(slice) && Number(slice) < SLICES ? Number(slice) : -1);

function makeView() {
  const length = time.timeline.reduce((last, { end }) => Math.max(last, end), time.seconds * 1e6);
  const sliceOf = (moment) => clamp(Math.floor((moment / (length || 1)) * SLICES), 0, SLICES - 1);
  const eventsIn = Array.from({ length: SLICES }, () => []);
  for (const event of time.timeline)
    for (let slice = sliceOf(event.start); slice <= sliceOf(event.end); ++slice)
      eventsIn[slice].push(event);
  const spanOf = (slice) =>
    [slice, slice + 1].map((edge) => duration((edge * length) / SLICES)).join(" to ");
  const countIn = (events, kind) => sum(events, (event) => (event.kind === kind ? event.count : 0));

  const kinds = Object.keys(LANES);
  const peaks = kinds.map((kind) => Math.max(...eventsIn.map((events) => countIn(events, kind))));
  const columns = eventsIn.map((events, slice) => {
    const counts = kinds.map((kind) => countIn(events, kind));
    const cells = counts.map((count, lane) => {
      const bar = count > 0 && painted(element("i"), LANES[kinds[lane]]);
      if (bar) bar.style.height = `${(100 * count) / peaks[lane]}%`;
      return element("div", bar);
    });
    const column = element("div.slice", cells);
    column.title = [spanOf(slice), ...kinds.map((kind, lane) => countOf(counts[lane], kind))].join(
      "\n",
    );
    column.onclick = () => go({ slice: sliceIn(address()) === slice ? null : slice });
    return column;
  });
  const lanes = withAttributes(element("div.slices", columns), {
    id: "lanes",
    "aria-label": "Timeline",
  });
  onKeys(lanes, (key) => {
    const now = sliceIn(address());
    const slice = {
      ArrowLeft: Math.max(now - 1, 0),
      ArrowRight: Math.min(now + 1, SLICES - 1),
      Escape: null,
    }[key];
    return slice !== undefined && (() => go({ slice }, { replaces: true }));
  });
  const names = kinds.map((kind) =>
    element("div", `${kind}s `, element("b", number(countIn(time.timeline, kind)))),
  );
  const ticks = Array.from({ length: TICKS }, (_, tick) =>
    element("span", duration((tick * length) / TICKS)),
  );

  const heading = element("h2");
  const holder = element("div.holder");
  const showAll = button("link", null, "Show all");
  showAll.onclick = () => {
    go({ slice: null });
    // The button is gone now, and the focus would go with it.
    lanes.focus();
  };
  let table = null;
  const show = whenChanged((slice) => {
    columns.forEach((column, index) => column.setAttribute("aria-current", index === slice));
    fill(heading, eventsIn[slice] ? [`Events from ${spanOf(slice)}`, showAll] : ["All events"]);
    table = new Table({
      name: "events",
      columns: COLUMNS,
      rows: eventsIn[slice] ?? time.timeline,
      sort: "start",
      empty: "Nothing was compiled, left or collected.",
      open: (event) => isInSource(event) && openPlace(event, compilations[event.row]),
    });
    fill(holder, [table.node]);
  });
  const chart = element(
    "div.lanes",
    element("div.names", names),
    lanes,
    element("div.ticks", ticks),
  );
  return {
    node: element("div.timeline", chart, element("section", heading, holder)),
    update(at) {
      show(sliceIn(at));
      table.update(at);
    },
  };
}

export const timelineView = {
  name: "timeline",
  title: "Timeline",
  hint: "Click or ← → a moment · ↑ ↓ event · Enter its code",
  make: makeView,
};
