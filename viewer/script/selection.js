// The entries that are ticked, and the bar that makes one command of them.

import { commandOn, takenByForget, takenByMove } from "./bulk.js";
import { commandBox, offerWithField, quoted } from "./commands.js";
import { data, fileOf, labelOf, standingOf } from "./data.js";
import { announce, button, byId, el, folded, menu, paged } from "./dom.js";
import { countedEntries } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

/** @type {Set<Row>} */
const selected = new Set();
/** @type {WeakMap<Element, Row>} */
const rowOfBox = new WeakMap();
let chosenAction = "forget";

/** @param {Row} row */
export function canSelect(row) {
  return standingOf(row) !== "former" && data.repos[fileOf(row).repo].writable;
}

/** @param {Row} row */
export function tickBox(row) {
  const box = el("input", { type: "checkbox", "aria-label": `Select ${row.text.slice(0, 60)}` });
  box.checked = selected.has(row);
  box.disabled = !canSelect(row);
  rowOfBox.set(box, row);
  box.addEventListener("change", () => setSelected([row], box.checked));
  return box;
}

/**
 * @param {Row[]} rows
 * @param {boolean} isSelected
 */
export function setSelected(rows, isSelected) {
  for (const row of rows.filter(canSelect)) {
    if (isSelected) {
      selected.add(row);
    } else {
      selected.delete(row);
    }
  }
  for (const box of document.querySelectorAll("input")) {
    const row = rowOfBox.get(box);
    if (row) {
      box.checked = selected.has(row);
    }
  }
  showSelection();
  announce(`${countedEntries(selected.size)} selected`);
}

/** @returns {[string, string][]} */
function actions() {
  const prompts = data.harnesses.flatMap((harness) => harness.texts);
  const checkouts = new Set(prompts.flatMap((prompt) => prompt.checkout ?? []));
  /** @type {[string, string][]} */
  const all = [
    ["forget", "Forget"],
    ["user", "Move to the memory for every project"],
    ["topic", "Move to a note"],
    ["project", "Move to the project that I run it in"],
  ];
  for (const checkout of checkouts) {
    all.push([`project ${checkout}`, `Move to ${checkout}`]);
  }
  for (const repo of data.repos.length > 1 ? data.repos.filter((each) => each.writable) : []) {
    all.push([`to ${repo.name}`, `Move to the repo ${repo.name}`]);
  }
  return all;
}

/**
 * Whether a move leaves an entry where it is: it is there already, is in dispute, or would share a note about the user.
 * @param {Row} row
 * @param {string} action
 * @param {string} target
 */
function stays(row, action, target) {
  const file = fileOf(row);
  const repo = data.repos[file.repo].name;
  const isThere = (action === "user" && file.path === "MEMORY.md") || (action === "to" && repo === target);
  const isPersonal = action === "to" && target !== data.repos[0].name && file.about === "user";
  return isThere || isPersonal || row.flags?.includes("disputed");
}

/** What the chosen action takes, and its command. */
function outcome() {
  const [, action, target] = chosenAction.match(/^(\w+) ?(.*)$/s) ?? [];
  if (action === "forget") {
    const rows = takenByForget([...selected]);
    return { rows, verb: "forgotten", command: commandBox(commandOn("forget", rows)) };
  }
  const rows = takenByMove([...selected].filter((row) => !stays(row, action, target)));
  // What is in a further repo stays in it.
  const moveTo = (/** @type {string} */ place) =>
    commandOn("move", rows, (repo) => (repo ? [place, "--to", repo] : [place]));
  let command = commandBox(target ? `cd ${quoted(target)} && ${moveTo("--project")}` : moveTo(`--${action}`));
  if (action === "to") {
    command = commandBox(commandOn("move", rows, () => ["--to", quoted(target)]));
  } else if (action === "topic") {
    command = offerWithField("The note's name", (name) => moveTo(`--topic=${name}`));
  }
  return { rows, verb: "moved", command };
}

function showSelection() {
  const bar = byId("selection");
  bar.hidden = selected.size === 0;
  const result = el("div", "outcome");
  const update = () => {
    const { rows, verb, command } = outcome();
    const going = new Set(rows);
    const staying = [...selected].filter((row) => !going.has(row)).length;
    const line = (/** @type {Row} */ row) => el("div", "going", el("span", "quiet", labelOf(fileOf(row))), row.text);
    const summary = [`${countedEntries(rows.length)} will be ${verb}`, staying > 0 && `, and ${staying} will stay`];
    const list = folded(summary, () => paged(rows, line, { first: 50 }));
    result.replaceChildren(list, rows.length > 0 ? command : "");
  };
  const choice = menu("What to do with them", actions(), chosenAction, (value) => {
    chosenAction = value;
    update();
  });
  update();
  const clear = button("Clear", () => {
    setSelected([...selected], false);
    byId("page").focus({ preventScroll: true });
  });
  bar.replaceChildren(el("strong", "", `${selected.size.toLocaleString("en")} selected`), choice, clear, result);
}
