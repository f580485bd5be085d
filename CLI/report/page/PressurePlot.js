// How many values are live along the code, beside how many registers there are for them.
import { NO_CHOICE, go } from "./Address.js";
import { element, fill, withAttributes } from "./Dom.js";

const CLASSES = ["general", "floating"];

const shape = (tag, attributes) =>
  withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

export class PressurePlot {
  #plot = shape("svg", {
    id: "plot",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Register pressure",
  });
  #band = shape("path", { class: "band" });
  #legend = withAttributes(element("div.legend"), { id: "pressure" });
  #points = [];
  node = element("div.pressure", this.#legend, this.#plot);

  /** `choiceOf` gives the fields of the address that choose a site. */
  constructor(choiceOf) {
    this.#plot.onclick = ({ clientX }) => {
      const { left, width } = this.#plot.getBoundingClientRect();
      const point = this.#points[Math.floor(((clientX - left) / width) * this.#points.length)];
      if (point?.site) go({ ...NO_CHOICE, ...choiceOf(point.site) });
    };
  }

  show({ pressure, registers }) {
    this.#points = pressure;
    this.node.hidden = pressure.length === 0;
    const peakOf = (name) => pressure.reduce((peak, point) => Math.max(peak, point[name]), 0);
    const top = Math.max(...CLASSES.flatMap((name) => [peakOf(name), registers[name]])) + 1;
    const paths = CLASSES.flatMap((name) => {
      const steps = pressure.map((point, x) => `${x ? "V" : "M0 "}${top - point[name]}H${x + 1}`);
      return [
        shape("path", {
          class: `${name} limit`,
          d: `M0 ${top - registers[name]}H${pressure.length}`,
        }),
        shape("path", { class: name, d: steps.join("") }),
      ];
    });
    this.#plot.setAttribute("viewBox", `0 0 ${Math.max(pressure.length, 1)} ${top + 1}`);
    fill(this.#plot, [this.#band, ...paths]);
    fill(this.#legend, [
      element("b", "Live values along the code"),
      ...CLASSES.map((name) =>
        element(`span.${name}`, `${name}: up to ${peakOf(name)}, for ${registers[name]} registers`),
      ),
    ]);
  }

  mark(isChosen) {
    const columns = this.#points.map(({ site }, x) => (isChosen(site) ? `M${x} 0h1v9999h-1z` : ""));
    this.#band.setAttribute("d", columns.join(""));
  }
}
