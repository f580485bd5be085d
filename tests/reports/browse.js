// Uses the page as a reader would, and leaves the verdict in its title.
"use strict";

try {
  const loaded = performance.now();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const check = (what, holds) => {
    if (!holds) throw new Error(what);
  };
  let slowest = 0;
  const timed = (action) => {
    const start = performance.now();
    action();
    document.body.getBoundingClientRect();
    slowest = Math.max(slowest, performance.now() - start);
  };
  const click = (node) => timed(() => node.click());
  const enter = (selector, value, event) => timed(() => {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event(event));
  });
  const column = (index) => all("#rows .row").map((row) => row.children[index].textContent);
  const heading = (title) => all("#columns button").find((button) => button.textContent === title);

  check("only the rows in sight are made", column(0).length > 3 && column(0).length < 50);
  click(heading("spills"));
  check("sorting puts the most spills first", column(0)[0] === "drift");
  click(heading("spills"));
  check("sorting again reverses", Number(column(8)[0]) < Number(overview.functions.find((row) => row.name === "drift").spills));
  click(heading("at"));
  one("#functions").scrollTop = 1e6;
  timed(() => one("#functions").dispatchEvent(new Event("scroll")));
  check("scrolling reaches the last row", column(0).at(-1) === "drift");

  click(all("#rows .row").at(-1));
  check("remarks are on their lines", one("#source .note:not(.spill)").previousSibling.textContent.includes("for i = 1, steps"));
  check("spills are on their lines", all("#source .note.spill").length > 0);
  check("spills are marked in the assembly", all("#assembly mark").length > 0);
  check("the plot shows the pressure", /floating: up to 4\d/.test(one("#legend").textContent));
  check("passes have their times", all("#side .bar").some((bar) => bar.textContent.startsWith("regalloc")));

  click(one('#source [data-line="9"]'));
  for (const pane of ["source", "bytecode", "ir", "assembly"]) {
    const chosen = all(`#${pane} .chosen`);
    check(`a line is linked to the ${pane}`, chosen.length > 0 && chosen.every((node) => node.dataset.line === "9"));
    const [row, frame] = [chosen[0], one(`#${pane}`)].map((node) => node.getBoundingClientRect());
    check(`the ${pane} scrolls to it`, pane === "source" || (row.top >= frame.top && row.top < frame.bottom));
  }
  const final = one("#ir").textContent;
  enter("#stage", one("#stage option").value, "change");
  check("another pass has other IR", one("#ir").textContent !== final && all("#ir .chosen").length > 0);

  enter("#topic", "remarks", "change");
  click(all("#side .link").find((link) => link.textContent.includes("a closure")));
  check("a remark leads to its line", one("#source .chosen").textContent.includes("queue[i % 64 + 1]"));

  enter("#filter", "img", "input");
  click(one("#rows .row"));
  check("a file's name stays text", column(1).join() === "./src/<img src=x>.luau:1");
  check("source stays text", one("#source").textContent.includes("<img src=x onerror") && !one("img"));
  check("nothing is fetched", performance.getEntriesByType("resource").length === 0);
  document.title = `passed: loaded in ${loaded.toFixed(0)} ms, slowest action ${slowest.toFixed(0)} ms`;
} catch (error) {
  document.title = `failed: ${error.message}`;
}
