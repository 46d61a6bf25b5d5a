// Commits and their changes, as every page shows them.

import { commandBox, memrepo } from "./commands.js";
import { data, fileOf } from "./data.js";
import { el, folded, paged } from "./dom.js";
import { contrasted, prose } from "./prose.js";
import { chip, entryLink, opening, placeLink } from "./rows.js";
import { clockOf, counted } from "./words.js";

/**
 * @typedef {import("./data.js").Change} Change
 * @typedef {import("./data.js").Commit} Commit
 */

export const CHANGE_KINDS = ["added", "corrected", "forgotten", "moved", "archived", "merged", "retagged"];

/** @type {Record<string, string>} */
const ACTIONS = {
  create: "Started the repo",
  remember: "Remembered",
  correct: "Corrected",
  forget: "Forgot",
  move: "Moved",
  collect: "Collected",
  review: "Settled a question",
};

/** @param {Commit} commit */
export function headline(commit) {
  return ACTIONS[commit.action] ?? commit.subject;
}

/** @param {Change[]} changes */
export function tally(changes) {
  const byKind = Map.groupBy(changes, (change) => change.kind);
  const kinds = CHANGE_KINDS.filter((kind) => byKind.has(kind));
  return kinds.map((kind) => `${byKind.get(kind)?.length.toLocaleString("en")}\u00a0${kind}`).join(", ");
}

/** @param {Change} change */
export function changeRow(change) {
  const row = data.rows[change.row];
  const was = data.rows[change.was ?? change.row];
  const heirs = (change.heirs ?? []).map((at) => data.rows[at]);
  const now = heirs.length > 0 ? heirs : [row];
  const texts = now.map((each) => each.text);
  const body = texts.includes(was.text)
    ? [prose(row)]
    : [contrasted(was.text, texts, "del"), ...texts.map((text) => contrasted(text, [was.text], "ins"))];
  if (body.length > 1) {
    body[0].classList.add("earlier");
  }
  const from = was.file !== now[0].file && [placeLink(fileOf(was)), "→"];
  const facts = el("div", "facts", from, placeLink(fileOf(now[0]), now[0]));
  const kind = el(
    "span",
    `kind ${heirs.length > 0 ? "corrected" : change.kind}`,
    heirs.length > 0 ? "reworded" : change.kind,
  );
  return opening(el("article", "row change", kind, el("div", "row-body", body, facts), entryLink(now[0])), now[0]);
}

/** @param {[number, string[]]} change */
function descriptionRow([file, [was, now]]) {
  const texts = [contrasted(was, [now], "del"), contrasted(now, [was], "ins")];
  texts[0].classList.add("earlier");
  const body = el("div", "row-body", texts, el("div", "facts", placeLink(data.files[file])));
  return el("article", "row change", el("span", "kind corrected", "described"), body);
}

/**
 * @param {Commit} commit
 * @param {string} when
 */
export function commitHead(commit, when = clockOf(commit.time)) {
  const repo = commit.repo > 0 && el("span", "badge", data.repos[commit.repo].name);
  const counts = commit.changes.length > 1 && el("span", "quiet", tally(commit.changes));
  const time = el("time", { datetime: commit.time, class: "quiet" }, when);
  const makers = [commit.author, commit.by].map((name) => name && chip(name));
  const undone = commit.undone && el("span", "badge warning", "undone");
  return el("div", "commit-head", el("strong", "", headline(commit)), makers, repo, undone, counts, time);
}

/** @param {Commit} commit */
export function undoOffer(commit) {
  const details = folded(["Undo"], () => commandBox(memrepo("undo", commit.id)));
  details.className = "undo";
  return commit.undoable && details;
}

/**
 * @param {Commit} commit
 * @param {Change[]} changes Those to show.
 */
export function commitCard(commit, changes) {
  const lacking = commit.total - commit.changes.length;
  return el(
    "section",
    "card commit",
    commitHead(commit),
    undoOffer(commit),
    paged(changes, changeRow, { first: 4 }),
    paged(commit.descriptions, descriptionRow, { first: 4 }),
    lacking > 0 && el("p", "quiet", `The page lacks ${counted(lacking, "change")} of this commit.`),
  );
}
