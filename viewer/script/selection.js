// The entries that are ticked, and the bar that makes one command of them.

import { commandBox, commandOn, quoted } from "./commands.js";
import { data, fileOf, standingOf } from "./data.js";
import { announce, button, byId, el, menu } from "./dom.js";
import { countedEntries } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

/** @type {Set<Row>} */
const selected = new Set();
/** @type {WeakMap<Element, Row>} */
const rowOfBox = new WeakMap();
let chosenAction = "forget";
let chosenTopic = "";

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
    ["user", "Move to every conversation"],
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

function selectionCommand() {
  const rows = [...selected];
  const [, action, target] = chosenAction.match(/^(\w+) ?(.*)$/s) ?? [];
  if (action === "forget") {
    return commandOn("forget", rows);
  }
  if (action === "to") {
    return commandOn("move", rows, () => ["--to", quoted(target)]);
  }
  const place = action === "topic" ? `--topic=${quoted(chosenTopic || "NAME")}` : `--${action}`;
  // What is in a further repo stays in it.
  const move = commandOn("move", rows, (repo) => (repo ? [place, "--to", repo] : [place]));
  return target ? `cd ${quoted(target)} && ${move}` : move;
}

function showSelection() {
  const bar = byId("selection");
  bar.hidden = selected.size === 0;
  const command = el("div", "grow");
  const topic = el("input", { type: "text", "aria-label": "The note's name", placeholder: "The note's name" });
  topic.value = chosenTopic;
  const update = () => {
    chosenTopic = topic.value.trim();
    topic.hidden = chosenAction !== "topic";
    command.replaceChildren(commandBox(selectionCommand()));
  };
  topic.addEventListener("input", update);
  const choice = menu("What to do with them", actions(), chosenAction, (value) => {
    chosenAction = value;
    update();
  });
  update();
  const clear = button("Clear", () => {
    setSelected([...selected], false);
    byId("page").focus({ preventScroll: true });
  });
  bar.replaceChildren(
    el("strong", "", `${selected.size.toLocaleString("en")} selected`),
    choice,
    topic,
    command,
    clear,
  );
}
