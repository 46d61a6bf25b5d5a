// What happened to an entry, through its corrections, moves and dreams.

import { addTo, data, lazy } from "./data.js";
import { dayOf } from "./words.js";

/**
 * @typedef {import("./data.js").Row} Row
 * @typedef {{commit: import("./data.js").Commit, change: import("./data.js").Change}} Step
 */

/** @param {import("./data.js").Change} change */
function rowsOf({ row, was, heirs = [] }) {
  return [row, was ?? row, ...heirs].map((at) => data.rows[at]);
}

const stepsByRow = lazy(() => {
  /** @type {Map<Row, Step[]>} */
  const steps = new Map();
  for (const commit of data.commits) {
    for (const change of commit.changes) {
      const step = { commit, change };
      for (const row of new Set(rowsOf(change))) {
        addTo(steps, row, step);
      }
    }
  }
  return steps;
});

/**
 * @param {Row} row
 * @returns {{steps: Step[], forms: Row[]}} The steps are newest first.
 */
export function lineageOf(row) {
  const forms = new Set([row]);
  /** @type {Set<Step>} */
  const steps = new Set();
  // A set's loop also visits what is added on the way.
  for (const form of forms) {
    for (const step of stepsByRow().get(form) ?? []) {
      steps.add(step);
      for (const other of rowsOf(step.change)) {
        forms.add(other);
      }
    }
  }
  const byTime = (/** @type {Step} */ a, /** @type {Step} */ b) =>
    Date.parse(b.commit.time) - Date.parse(a.commit.time);
  return { steps: [...steps].sort(byTime), forms: [...forms] };
}

/**
 * The day that an entry gives, or else that of the first commit that has it. Empty if neither is known.
 * @param {Row} row
 */
export function dayAdded(row) {
  if (row.added && /^\d{4}-\d\d-\d\d$/.test(row.added) && !Number.isNaN(Date.parse(row.added))) {
    return row.added;
  }
  const first = stepsByRow().get(row)?.at(-1);
  return first ? dayOf(new Date(first.commit.time)) : "";
}
