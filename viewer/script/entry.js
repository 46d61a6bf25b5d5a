// The panel that explains one entry.

import { answers, outdatedPair } from "./attention.js";
import { commandOn, takenByForget } from "./bulk.js";
import { changeRow, commitHead } from "./changes.js";
import { memrepo, offer, offerWithField, quoted, remedyBox } from "./commands.js";
import { data, fileOf, labelOf, originsOf, outdatedPairOf, rowsWithId, standingOf, verdictsOf } from "./data.js";
import { button, byId, el, nothing, paged } from "./dom.js";
import { dayAdded, lineageOf } from "./lineage.js";
import { prose, webLink } from "./prose.js";
import { closeEntry, noteAddress } from "./route.js";
import { badges, briefRow, chip, STATES } from "./rows.js";
import { canSelect } from "./selection.js";
import { ageOf, clockOf, counted, dayOf, longDay, message } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

const panel = /** @type {HTMLDialogElement} */ (byId("entry"));

export function startEntryPanel() {
  panel.addEventListener("cancel", closeEntry);
  panel.addEventListener("click", (event) => event.target === panel && closeEntry());
}

/** @param {URLSearchParams} query */
export function showEntry(query) {
  const id = query.get("entry");
  if (!id) {
    panel.close();
    panel.replaceChildren();
    return;
  }
  const copies = rowsWithId(id);
  const named = copies.find((copy) => labelOf(fileOf(copy)) === query.get("at")) ?? copies[0];
  const row = named && whereItIsNow(named);
  const close = button("Close", closeEntry);
  const head = el("div", "panel-head", el("code", "", row?.id ?? id), row && badges(row), close);
  panel.replaceChildren(el("div", "panel", head, row ? explained(row) : unknownEntry(id)));
  if (!panel.open) {
    panel.showModal();
  }
  panel.scrollTop = 0;
  close.focus();
}

/**
 * An entry that has only been moved is still there.
 * @param {Row} row
 */
function whereItIsNow(row) {
  const isIt = (/** @type {Row} */ other) => other.text === row.text && standingOf(other) !== "former";
  return isIt(row) ? row : ([...lineageOf(row).forms, ...rowsWithId(row.id)].find(isIt) ?? row);
}

/** @param {string} id */
function unknownEntry(id) {
  return nothing(
    "No entry on this page has that id",
    offer("It may be older than the page's history:", memrepo("why", quoted(id))),
  );
}

/** @param {Row} row */
function explained(row) {
  const { steps, forms } = lineageOf(row);
  const isCurrent = standingOf(row) === "current";
  const heirs = isCurrent ? [] : forms.filter((form) => standingOf(form) === "current");
  const copies = rowsWithId(row.id).filter((copy) => copy !== row && standingOf(copy) === "current");
  const step = (/** @type {import("./lineage.js").Step} */ { commit, change }) => {
    const when = `${longDay(dayOf(new Date(commit.time)))}, ${clockOf(commit.time)}`;
    return el("div", "step", commitHead({ ...commit, changes: [] }, when), changeRow(change));
  };
  const unrecorded = row.flags?.includes("uncollected")
    ? "`memrepo sync` will commit it."
    : "It is older than the page's history.";
  const question = data.questions.find((item) => item.rows.some((at) => data.rows[at] === row));
  const pair = outdatedPairOf(row);
  return [
    el("div", "statement", prose(row)),
    origin(row),
    part("It needs a decision", question ? answers(question) : []),
    part("It may be outdated", pair ? outdatedPair(pair) : []),
    part(
      "It now reads",
      heirs.map((heir) => briefRow(heir)),
    ),
    part(
      "The same text is also in",
      copies.map((copy) => briefRow(copy, labelOf(fileOf(copy)))),
    ),
    part("Who is told", isCurrent ? whoIsTold(row) : []),
    part("History", [steps.length > 0 ? paged(steps, step, { first: 10 }) : el("p", "quiet", message(unrecorded))]),
    part("Commands", commandsFor(row)),
  ];
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} body
 */
function part(title, body) {
  return body.length > 0 && el("section", "", el("h2", "", title), body);
}

/** @param {Row} row */
function origin(row) {
  const file = fileOf(row);
  const day = dayAdded(row);
  const place = `${labelOf(file)}${row.line ? `:${row.line}` : ""}`;
  const sources = row.source?.split("; ").map((source) => el("div", "", webLink(source, source)));
  /** @type {[string, import("./dom.js").Child | import("./dom.js").Child[]][]} */
  const facts = [
    ["Source", sources ?? originsOf(row)[0] ?? "None is named"],
    ["Added", day ? `${ageOf(day)}, on ${longDay(day)}` : row.added],
    ["For", file.project ? `The project ${file.project}` : "Every project"],
    ["File", file.blocks ? el("a", { href: noteAddress(file, row) }, place) : place],
    ["Under", row.under],
    ["Details", row.details],
    ["Gone", row.gone],
  ];
  return el(
    "dl",
    "",
    facts.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : [])),
  );
}

/**
 * Harnesses that fare alike share a line. Those that lack it come first.
 * @param {Row} row
 */
function whoIsTold(row) {
  const verdicts = verdictsOf(row);
  const order = Object.keys(STATES);
  const distinct = [...new Set(verdicts)].sort((a, b) => order.indexOf(b.state) - order.indexOf(a.state));
  const lines = distinct.map((verdict) => {
    const names = data.harnesses.filter((_, at) => verdicts[at] === verdict).map((harness) => chip(harness.name));
    const state = el("span", "state", el("i", `dot ${verdict.state}`), STATES[verdict.state]);
    const remedy = verdict.remedy && remedyBox(row, verdict.remedy);
    const reason = el("p", "quiet", message(verdict.reason));
    return el("div", "verdict", state, el("div", "", el("div", "facts", names), reason, remedy));
  });
  return [paged(lines, (line) => line, { first: 6 })];
}

/** @param {Row} row */
function commandsFor(row) {
  const repo = fileOf(row).repo;
  const name = quoted(data.repos[repo].name);
  const why = offer(
    "The same in a terminal, with the whole history",
    memrepo("why", row.id, ...(repo ? ["--in", name] : [])),
  );
  if (!canSelect(row)) {
    return [why];
  }
  const correct = (/** @type {string} */ words) =>
    memrepo("remember", "--replaces", row.id, ...(repo ? ["--to", name] : []), "--", words);
  const others = takenByForget([row]).length - 1;
  const along = others > 0 ? `, with the ${counted(others, "entry that belongs", "entries that belong")} to it` : "";
  return [
    offer(`Forget it everywhere${along}`, commandOn("forget", [row])),
    offerWithField("Correct it: the new wording", correct),
    why,
  ];
}
