// A table of entries against harnesses: who knows what.

import { currentRows, data, fileOf, verdictsOf } from "./data.js";
import { el, nothing, paged } from "./dom.js";
import { prose } from "./prose.js";
import { briefRow, chip, legend, STATES } from "./rows.js";
import { countedEntries } from "./words.js";

/** @typedef {{row: import("./data.js").Row, verdicts: import("./data.js").Verdict[]}} Line */

/** With more harnesses than this, their names are written upright. */
const MOST_WIDE_COLUMNS = 5;

/**
 * @param {import("./data.js").Harness[]} harnesses
 * @param {string} project The one that the conversation is in, or empty.
 * @param {boolean} onlyDifferences
 */
export function comparison(harnesses, project, onlyDifferences) {
  const places = harnesses.map((harness) => data.harnesses.indexOf(harness));
  // One that loads no entry at all would differ from the others in every line.
  const loading = places.filter((at) => currentRows.some((row) => verdictsOf(row)[at].state === "loaded"));
  const compared = loading.length > 1 ? loading : places;
  /** @type {Line[]} */
  const lines = [];
  for (const row of currentRows) {
    const all = verdictsOf(row);
    const verdicts = places.map((at) => all[at]);
    const states = new Set(compared.map((at) => all[at].state));
    // A note's description is in every conversation, though the note may belong to one project.
    const isHere = !fileOf(row).project || fileOf(row).project === project;
    const isInAPrompt = states.has("summarised") || (isHere && states.has("loaded"));
    if (isInAPrompt && (states.size > 1 || !onlyDifferences)) {
      lines.push({ row, verdicts });
    }
  }
  if (lines.length === 0) {
    return nothing(onlyDifferences ? "They are all given the same entries" : "No entry is in their prompts");
  }

  const names = harnesses.map(({ name }) => el("span", "cell", chip(name)));
  const caption = el("div", "row-body", el("strong", "", countedEntries(lines.length)), legend());
  const line = (/** @type {Line} */ { row, verdicts }) => {
    const cells = verdicts.map(({ state, reason }, at) => {
      const label = `${harnesses[at].name}: ${STATES[state].toLowerCase()}, ${reason}`;
      return el("span", { class: "cell", role: "img", title: label, "aria-label": label }, el("i", `dot ${state}`));
    });
    return briefRow(row, prose(row), cells);
  };
  const classes = harnesses.length > MOST_WIDE_COLUMNS ? "card matrix upright" : "card matrix";
  return el("div", classes, el("div", "row names", caption, names), paged(lines, line, { first: 50, onScroll: true }));
}
