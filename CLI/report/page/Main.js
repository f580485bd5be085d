// Shows the view that the address names. A view has a `name`, a `title`, perhaps a `count` and a
// `hint`, and `make()`, which gives its `node`, its `update(address)` and perhaps its `keys`.
import { follow, go, hashOf } from "./Address.js";
import { costView } from "./CostView.js";
import { overview, time } from "./Data.js";
import { byId, element, fill } from "./Dom.js";
import { filesView } from "./FilesView.js";
import { flameView } from "./FlameView.js";
import { countOf, number } from "./Format.js";
import { functionsView } from "./FunctionsView.js";
import { countsView, exitsView, remarksView } from "./RecordViews.js";
import { timelineView } from "./TimelineView.js";
import { passesView, totalsView } from "./TotalsView.js";

const VIEWS = [
  ...(time ? [costView, flameView, timelineView] : []),
  functionsView,
  remarksView,
  exitsView,
  countsView,
  filesView,
  passesView,
  totalsView,
];

// With --jit=off there is no function to open on, but there may be counts.
const firstView = VIEWS.find(({ count }) => count !== 0);
const links = VIEWS.map(({ title, count }) =>
  element("a", title, count > 0 && element("small", number(count))),
);
const made = new Map();
let shown = null;

function draw(address) {
  const view = VIEWS.find(({ name }) => name === address.view) ?? firstView;
  VIEWS.forEach((each, index) => {
    links[index].href = hashOf({ ...address, view: each.name, filter: null });
    links[index].setAttribute("aria-current", each === view ? "page" : "false");
  });
  byId("filter").value = address.filter ?? "";
  byId("keys").textContent = view.hint ?? "";

  if (!made.has(view)) {
    made.set(view, view.make());
    byId("view").append(made.get(view).node);
  }
  const hadFocus = shown !== made.get(view) && shown?.node.contains(document.activeElement);
  shown = made.get(view);
  // A view that is only invisible keeps the places that it was scrolled to.
  for (const each of made.values()) each.node.inert = each !== shown;
  shown.update(address);
  if (hadFocus)
    (
      shown.node.querySelector(".code") ??
      shown.node.querySelector("[tabindex]") ??
      shown.node
    ).focus();
}

function failureList(failures, outcome) {
  if (failures.length === 0) return [];
  return [
    element("b", `${countOf(failures.length, "file")} ${outcome}`),
    ...failures.map(({ path, message }) =>
      element("div", message.split("\n")[0].includes(path) ? message : `${path}: ${message}`),
    ),
  ];
}

function showFailures(failures) {
  byId("failures").hidden = failures.length === 0;
  fill(byId("failures"), [
    ...failureList(
      failures.filter(({ hasRun }) => !hasRun),
      "could not be compiled",
    ),
    ...failureList(
      failures.filter(({ hasRun }) => hasRun),
      "stopped with an error; the report covers what ran until then",
    ),
  ]);
}

function takeKey(event) {
  if (event.target.matches("input[type=search]") || event.metaKey) return;
  // Some keyboards need AltGr, which is Ctrl and Alt, for a bracket.
  if (event.ctrlKey && !event.altKey) return;
  const action = { "/": () => byId("filter").focus(), ...shown.keys }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

const { summary, failures } = overview;
byId("summary").textContent =
  failures.length > 0 ? `${summary}; ${countOf(failures.length, "file")} failed` : summary;
showFailures(failures);
fill(byId("views"), links);
byId("filter").oninput = ({ target }) => go({ filter: target.value }, { replaces: true });
document.onkeydown = takeKey;
follow(draw);
