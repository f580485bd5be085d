// What the VM was busy with, in the same words and colours wherever time is shown.
import { element } from "./Dom.js";

/** By the kinds of PageTime.cpp. */
export const ACTIVITIES = {
  interpreted: "interpreting",
  native: "native code",
  inlined: "inlined",
  "slow paths": "its slow paths",
  C: "libraries",
  collecting: "collecting",
  compiling: "compiling",
};

export function painted(node, kind) {
  node.dataset.kind = kind;
  return node;
}

export const legendEntry = (kind, ...after) =>
  element("span", painted(element("i.swatch"), kind), ACTIVITIES[kind], ...after);
