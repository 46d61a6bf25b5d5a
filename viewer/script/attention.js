// What the Overview puts first: trouble, decisions, and facts that may no longer hold.

import { commandOn } from "./bulk.js";
import { advice, commandBox, memrepo, offer, quoted } from "./commands.js";
import { currentRows, data, originsOf } from "./data.js";
import { card, el, paged } from "./dom.js";
import { dayAdded } from "./lineage.js";
import { prose } from "./prose.js";
import { addressOf } from "./route.js";
import { briefRow, chip } from "./rows.js";
import { counted, countedEntries, message } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

/** @type {Record<string, string>} */
const QUESTIONS = {
  dispute: "Two versions disagree",
  file: "A file has two versions",
  held: "Held back from the repo",
  deleted: "An agent deleted this",
};

export const unsyncedRows = currentRows.filter((row) => row.flags?.includes("uncollected"));

export function attention() {
  const cards = [trouble(), decisions(), outdated()].filter((each) => each !== false);
  for (const each of cards) {
    each.classList.add("attention");
  }
  return cards;
}

function trouble() {
  const lines = data.harnesses.flatMap(({ name, troubles }) =>
    troubles.map((text) => el("div", "trouble", chip(name), advice(text, "adapt"))),
  );
  const behind = data.harnesses.filter((harness) => harness.behind).map(({ name }) => name);
  const waiting = [
    unsyncedRows.length > 0 && `Agents have saved ${countedEntries(unsyncedRows.length)} since the last sync.`,
    behind.length > 0 && `Not up to date: ${behind.join(", ")}.`,
  ].filter(Boolean);
  const sync = waiting.length > 0 && offer(waiting.join(" "), memrepo("sync"));
  return (lines.length > 0 || sync !== false) && card(lines.length > 0 ? "Trouble" : "A sync is due", lines, sync);
}

function decisions() {
  const title = `${counted(data.questions.length, "item needs", "items need")} a decision`;
  return data.questions.length > 0 && card(title, paged(data.questions, question, { first: 5 }));
}

/** @param {import("./data.js").Question} item */
function question(item) {
  const rows = item.rows.map((at) => data.rows[at]);
  const reason = item.kind !== "dispute" && item.reason.replace(/^(held|deleted), /, "");
  const where = [item.place.match(/\(([^()]+)\)$/)?.[1], reason || item.place].filter(Boolean).join(", ");
  const gist = rows.length > 0 ? rows.map((row) => row.text.slice(0, 120)).join(" / ") : where;
  const summary = el("summary", "", el("strong", "", QUESTIONS[item.kind]), el("span", "quiet", gist));
  const place = el("p", "quiet", message(reason ? `in ${item.place}, ${reason}` : item.place));
  return el("details", "question", summary, place, answers(item));
}

/**
 * An entry with its source and day, which are what two versions are told apart by.
 * @param {Row} row
 */
function version(row) {
  const facts = el("div", "facts", originsOf(row).map(chip), dayAdded(row));
  return briefRow(row, el("div", "whole", prose(row), facts));
}

/** @param {import("./data.js").Question} item */
export function answers(item) {
  const rows = item.rows.map((at) => data.rows[at]);
  const settle = (/** @type {string} */ id, /** @type {string} */ flag) => memrepo("review", id, flag);
  if (item.kind === "dispute" && rows.length > 1) {
    const each = rows.map((row) =>
      el("div", "version", version(row), offer("Keep only this", settle(row.id, "--keep"))),
    );
    return [...each, offer("Keep them all", settle(item.id, "--keep"))];
  }
  const [keep, drop] = item.choices.map((choice) => message(choice.replace(/^--\w+ /, "this ")));
  return [
    paged(rows, version, { first: 5 }),
    item.kind === "held" && offer("Held text stays out of this page. Read it first", memrepo("why", item.id)),
    item.secret_at
      ? offer("If it is no secret", memrepo("harmless", quoted(item.secret_at)))
      : offer(keep, settle(item.id, "--keep")),
    offer(drop, settle(item.id, "--drop")),
  ];
}

/** @param {number[]} pair */
export function outdatedPair(pair) {
  const rows = pair.map((at) => data.rows[at]);
  const each = rows.map((row) =>
    el("div", "version", version(row), offer("If this no longer holds", commandOn("forget", [row]))),
  );
  return [
    ...each,
    el("p", "quiet", "If both hold"),
    commandBox(memrepo("review", rows[0].id, rows[1].id, "--both-hold")),
  ];
}

function outdated() {
  const folded = (/** @type {number[]} */ pair) => {
    const gist = pair.map((at) => data.rows[at].text.slice(0, 120)).join(" / ");
    return el("details", "question", el("summary", "", gist), outdatedPair(pair));
  };
  const citing = currentRows.filter((row) => row.gone).length;
  const link = { class: "more", href: addressOf("entries", { show: "gone" }) };
  const gone = citing > 0 && el("a", link, `${counted(citing, "entry cites", "entries cite")} files that are gone`);
  return data.outdated.length + citing > 0 && card("May be outdated", paged(data.outdated, folded, { first: 3 }), gone);
}
