// The first page: what needs a decision, what is known about the user, and what changed lately.

import { attention, unsyncedRows } from "./attention.js";
import { changeRow, commitHead, tally } from "./changes.js";
import { advice, memrepo, offer, offerWithField, rememberOffer } from "./commands.js";
import { currentRows, data, fileOf, originsOf, projectNames, rowsIn, shownFiles, titleOf, verdictsOf } from "./data.js";
import { card, el, nothing, paged, pageHead } from "./dom.js";
import { countOmitted, gauge, noHarness } from "./harnesses.js";
import { activity, dayOfCommit } from "./history.js";
import { prose } from "./prose.js";
import { addressOf, noteAddress } from "./route.js";
import { badges, briefRow, chip } from "./rows.js";
import { ageOf, counted, countedEntries, daysAgo } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

export function overviewPage() {
  const asCard = (/** @type {string} */ title, /** @type {string[]} */ lines) =>
    lines.length > 0 &&
    card(
      title,
      paged(lines, (line) => advice(line), { first: 8 }),
    );
  const [gaps, limits] = [asCard("Not on this page", data.gaps), asCard("Limits in force", data.limits)];
  if (currentRows.length === 0) {
    return [pageHead("Your memory", data.repos[0].path), ...attention(), firstSteps(), limits, gaps];
  }
  const unsynced = unsyncedRows.length > 0 ? `, and ${unsyncedRows.length} more after a sync` : "";
  const sizes = [
    countedEntries(currentRows.length - unsyncedRows.length) + unsynced,
    counted(shownFiles.length, "file"),
    ...(projectNames.length > 0 ? [counted(projectNames.length, "project")] : []),
    counted(data.harnesses.length, "harness", "harnesses"),
  ];
  const known = [...attention(), ...knowledge()];
  const aside = [gaps, limits, lately(), fullness()];
  return [
    pageHead("What your agents know", sizes.join(" · ")),
    el("div", "with-aside", el("div", "", known), el("div", "", aside)),
  ];
}

function firstSteps() {
  return nothing(
    "Nothing is remembered yet",
    el("p", "", "What you save here, and what your agents learn by themselves, will show on this page."),
    data.harnesses.length === 0 && offer("Connect the agents on this machine", memrepo("install")),
    rememberOffer(),
    offer("Gather what they have learned", memrepo("sync")),
    offerWithField("A folder of notes that you already have", (folder) => memrepo("import", "--", folder)),
    offer("Then write this page again", memrepo("view")),
  );
}

/**
 * What no agent but its author is told, such as what a stranger said in a chat, comes last.
 * @param {Row} row
 */
function audience(row) {
  return verdictsOf(row).filter(({ state }) => state === "loaded" || state === "summarised").length;
}

/**
 * One entry of each file in turn, so that a talkative harness does not fill the card alone.
 * @param {Row[]} rows
 */
function inTurns(rows) {
  const files = [...Map.groupBy(rows, (row) => row.file).values()];
  const numbered = files.flatMap((own) => own.map((row, turn) => ({ row, turn })));
  return numbered.sort((a, b) => a.turn - b.turn).map(({ row }) => row);
}

function knowledge() {
  const withSource = (/** @type {Row} */ row) =>
    briefRow(row, prose(row), badges(row), originsOf(row).slice(0, 1).map(chip));
  /** @param {"user" | "feedback"} about */
  const described = (about) =>
    shownFiles.flatMap((file) => {
      const [first] = file.about === about ? rowsIn(file) : [];
      const text = file.description ?? first?.text;
      return first ? [() => briefRow(first, prose({ text }), file.project && el("span", "chip", file.project))] : [];
    });
  const isInRoot = (/** @type {Row} */ row) => fileOf(row).kind === "memory" && !fileOf(row).project;
  const saved = currentRows.filter(isInRoot);
  const learned = currentRows.filter((row) => row.flags?.includes("user") && !isInRoot(row));
  const mixed = inTurns(learned).sort((a, b) => Number(audience(b) > 1) - Number(audience(a) > 1));
  const isGeneral = (/** @type {Row} */ row) => fileOf(row).kind === "learned" && !row.flags?.includes("user");
  const general = inTurns(currentRows.filter(isGeneral)).sort((a, b) => audience(b) - audience(a));
  const rendered = (/** @type {Row[]} */ rows) => rows.map((row) => () => withSource(row));
  // Every project may have such a note, and they say much the same.
  const profiles = described("user");
  /** @type {[string, (() => HTMLElement)[]][]} */
  const groups = [
    ["About you", [...profiles.slice(0, 1), ...rendered(mixed), ...profiles.slice(1)]],
    ["Saved for every conversation", rendered(saved)],
    ["How you like to work", described("feedback")],
    ["What else agents have learned", rendered(general)],
  ];
  const filled = groups.filter(([, items]) => items.length > 0);
  const cards = filled.map(([title, items]) =>
    card(
      title,
      paged(items, (render) => render(), { first: 7 }),
    ),
  );
  const none = el("p", "quiet", "Nothing is saved for every conversation yet.");
  return [...(cards.length > 0 ? cards : [card("About you", none, rememberOffer())]), projects(), largestNotes()];
}

function largestNotes() {
  const notes = shownFiles.filter(({ kind }) => kind === "note").map((file) => ({ file, size: rowsIn(file).length }));
  const lines = notes
    .sort((a, b) => b.size - a.size)
    .slice(0, 6)
    .map(({ file, size }) => {
      const link = el("a", { href: noteAddress(file) }, titleOf(file));
      return el("div", "line", link, el("span", "quiet", countedEntries(size)));
    });
  const all = el("a", { class: "more", href: addressOf("notes") }, "All notes");
  return lines.length > 0 && card("The largest notes", lines, all);
}

function projects() {
  const byProject = Map.groupBy(currentRows, (row) => fileOf(row).project);
  const line = (/** @type {string} */ name) => {
    const link = el("a", { href: addressOf("entries", { project: name || "/" }) }, name || "Not in a project");
    return el("div", "line", link, el("span", "quiet", countedEntries(byProject.get(name)?.length ?? 0)));
  };
  const largestFirst = [...byProject].sort(([, a], [, b]) => b.length - a.length).map(([name]) => name);
  return projectNames.length > 0 && card("By project", paged(largestFirst, line, { first: 8 }));
}

function lately() {
  const week = data.commits.filter((commit) => dayOfCommit(commit) >= daysAgo(7)).flatMap((commit) => commit.changes);
  const latest = data.commits.filter((commit) => commit.changes.length > 0).slice(0, 4);
  const step = (/** @type {import("./data.js").Commit} */ commit) => {
    const telling = commit.changes.find(({ kind }) => kind !== "retagged") ?? commit.changes[0];
    return el("div", "step", commitHead(commit, ageOf(dayOfCommit(commit))), changeRow(telling));
  };
  return card(
    "Changed lately",
    el("p", "quiet", week.length > 0 ? `In the last 7 days: ${tally(week)}` : "Nothing in the last 7 days"),
    activity(30),
    latest.map(step),
    el("a", { class: "more", href: addressOf("history") }, "All history"),
  );
}

function fullness() {
  const line = (/** @type {import("./data.js").Harness} */ harness) => {
    const usage = harness.texts.find((prompt) => !prompt.checkout)?.usage;
    const omitted = countOmitted(harness.omitted.filter(({ project }) => !project));
    const head = el(
      "div",
      "line",
      chip(harness.name),
      omitted > 0 && el("span", "quiet", `${omitted.toLocaleString("en")} left out`),
    );
    const why = harness.troubles[0] ?? harness.notes[0];
    return el("div", "load", head, usage ? gauge(usage) : el("p", "quiet", "It is given nothing", why && `: ${why}`));
  };
  const link = el("a", { class: "more", href: addressOf("harnesses") }, "Compare their texts");
  return data.harnesses.length > 0 ? card("How full each prompt is", data.harnesses.map(line), link) : noHarness();
}
