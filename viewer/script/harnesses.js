// The harnesses side by side.

import { advice, memrepo, offer } from "./commands.js";
import { comparison } from "./comparison.js";
import { currentRows, data, fileOf, verdictsOf } from "./data.js";
import { el, folded, menu, nothing, paged, pageHead, toggle } from "./dom.js";
import { refine } from "./route.js";
import { briefRow, chip } from "./rows.js";
import { message } from "./words.js";

/**
 * @typedef {import("./data.js").Harness} Harness
 * @typedef {import("./data.js").Prompt} Prompt
 */

/** @type {Record<string, string>} */
const PROMPT_KINDS = {
  digest: "In every conversation",
  pointer: "In every conversation",
  shared: "In every conversation, with its own entries",
  briefing: "In this project",
  index: "In this project, with its own entries",
};

/** With more harnesses than this, a text is shown when it is asked for. */
const MOST_OPEN_TEXTS = 6;

const LAYOUTS = [
  ["", "Their texts"],
  ["entries", "Entry by entry"],
  ["differences", "Where they differ"],
];

/** @param {import("./data.js").Usage} usage */
export function gauge({ used, limit, unit }) {
  const fill = el("i", used > limit ? "over" : "");
  fill.style.width = `${Math.min(100, (100 * used) / Math.max(limit, 1))}%`;
  const words = `${used.toLocaleString("en")} of ${limit.toLocaleString("en")} ${unit}`;
  return el("div", "gauge", el("span", "bar", fill), el("span", "quiet", words));
}

/** @param {import("./data.js").Omissions[]} groups */
export function countOmitted(groups) {
  return groups.reduce((sum, group) => sum + group.rows.length + group.lines.length, 0);
}

export function noHarness() {
  return nothing(
    "No harness is served from this repo",
    offer("This finds your agents, and asks before it writes:", memrepo("install")),
  );
}

/** @param {URLSearchParams} query */
export function harnessesPage(query) {
  const lead = "The exact text that each agent is given, and what did not get in.";
  if (data.harnesses.length === 0) {
    return [pageHead("Harnesses", lead), noHarness()];
  }
  const prompts = data.harnesses.flatMap((harness) => harness.texts);
  const place = prompts.find((prompt) => prompt.checkout && prompt.checkout === query.get("in"));
  const checkouts = [...new Set(prompts.flatMap((prompt) => prompt.checkout ?? []))];
  const chosen = data.harnesses.filter(({ name }) => query.get("only")?.split(",").includes(name));
  const shown = chosen.length > 0 ? chosen : data.harnesses;
  const layout = LAYOUTS.find(([value]) => value === query.get("as"))?.[0] ?? "";
  const reference = data.harnesses.find((harness) => harness.name === query.get("against"));

  const layouts = LAYOUTS.map(([value, label]) => toggle(label, value === layout, () => refine({ as: value })));
  /** @type {[string, string][]} */
  const places = checkouts.map((checkout) => [checkout, `In ${checkout}`]);
  const where = menu("Where", [["", "In any folder"], ...places], place?.checkout ?? "", (value) =>
    refine({ in: value }),
  );
  /** @type {[string, string][]} */
  const others = data.harnesses.map(({ name }) => [name, `Mark what ${name} lacks`]);
  const against = menu("Compare", [["", "Mark nothing"], ...others], reference?.name ?? "", (value) =>
    refine({ against: value }),
  );
  const controls = [el("div", "segments", layouts), checkouts.length > 0 && where, !layout && against];
  const head = [pageHead("Harnesses", lead, controls), data.harnesses.length > 2 && picker(chosen)];
  if (layout) {
    return [...head, comparison(shown, place?.project ?? "", layout === "differences")];
  }
  const known = reference && linesKnownTo(reference, place);
  const columns = shown.map((harness) => column(harness, place, known, shown.length > MOST_OPEN_TEXTS));
  return [...head, el("div", "columns", columns)];
}

/** @param {Harness[]} chosen None stands for all. */
function picker(chosen) {
  const switches = data.harnesses.map((harness) => {
    const isChosen = chosen.includes(harness);
    const next = isChosen ? chosen.filter((each) => each !== harness) : [...chosen, harness];
    return toggle(harness.name, isChosen, () => refine({ only: next.map(({ name }) => name).join(",") }));
  });
  const all = toggle("All", chosen.length === 0, () => refine({ only: "" }));
  return el("div", { class: "picker", role: "group", "aria-label": "Harnesses to show" }, all, switches);
}

/**
 * @param {Harness} harness
 * @param {Prompt | undefined} place A text of the chosen checkout.
 */
function textsOf(harness, place) {
  const inProject = harness.texts.filter((prompt) => place && prompt.checkout === place.checkout);
  return [...inProject, ...harness.texts.filter((prompt) => !prompt.checkout)];
}

/**
 * What a harness is given, and what it loads from memory of its own.
 * @param {Harness} harness
 * @param {Prompt | undefined} place
 */
function linesKnownTo(harness, place) {
  const at = data.harnesses.indexOf(harness);
  const isHere = (/** @type {string} */ project) => !project || project === place?.project;
  const loaded = currentRows.filter((row) => verdictsOf(row)[at].state === "loaded" && isHere(fileOf(row).project));
  return new Set([...textsOf(harness, place), ...loaded].flatMap(({ text }) => text.split("\n").map(gist)));
}

/**
 * A line without what differs between harnesses: its bullet, its escapes and its final bracket.
 * @param {string} line
 */
function gist(line) {
  return line.replace(/^\s*(?:[-*]|\d+[.)]) |\\|\s\[\w+: [^\]]*\]$/g, "").trim();
}

/**
 * @param {Harness} harness
 * @param {Prompt | undefined} place
 * @param {Set<string> | undefined} known The lines of the harness that it is compared with.
 * @param {boolean} isFolded
 */
function column(harness, place, known, isFolded) {
  const texts = textsOf(harness, place);
  const omitted = harness.omitted.filter(({ project }) => !project || project === place?.project);
  const notes = [...harness.notes];
  if (place && !texts.some((prompt) => prompt.checkout)) {
    notes.unshift("it loads nothing about this project, and gets its memory by running `recall` there");
  }
  const total = countOmitted(omitted);
  const given =
    texts.length > 0
      ? texts.map((prompt) => promptText(prompt, known, isFolded))
      : el("p", "quiet", "It is given nothing.");
  const remarks = notes.map((note) => el("div", "remark", advice(note)));
  const none = texts.length > 0 ? "Nothing" : "Everything";
  const heading = el("h3", "", `${total > 0 ? total.toLocaleString("en") : none} left out`);
  const leftOut = el("div", "omitted", remarks, heading, omitted.map(omissions));
  const head = el("h2", "", chip(harness.name));
  return el(
    "section",
    { class: "card column", "data-harness": harness.name },
    head,
    leftOut,
    el("div", "texts", given),
  );
}

/** @param {import("./data.js").Omissions} group */
function omissions(group) {
  const summary = [
    el("strong", "", countOmitted([group]).toLocaleString("en")),
    el("span", { title: group.reason }, message(group.reason)),
  ];
  const line = (/** @type {number | string} */ item) =>
    typeof item === "number" ? briefRow(data.rows[item]) : el("div", "row brief quiet", item);
  const hint = group.rows.length > 0 && el("p", "quiet", "Open an entry for the command that brings it in.");
  return folded(summary, () => el("div", "", hint, paged([...group.rows, ...group.lines], line, { first: 10 })));
}

/**
 * Names the first harness that is given the same text, which spares reading it twice.
 * @param {Prompt} prompt
 */
function twinOf(prompt) {
  const first = data.harnesses.find((harness) => harness.texts.some(({ text }) => text === prompt.text));
  return first && !first.texts.includes(prompt) && el("span", "badge", `same as ${first.name}`);
}

/**
 * @param {Prompt} prompt
 * @param {Set<string> | undefined} known
 * @param {boolean} isFolded
 */
function promptText(prompt, known, isFolded) {
  const due = new Set(prompt.due);
  const lines = prompt.text.split(/(?<=\n)/).map((line, at) => {
    const isFraming = /^((> )?\[memrepo\]|<!--|§|---)/.test(line) || !line.trim();
    const isHeading = /^#+ /.test(line);
    const isLacking = known && !isFraming && !isHeading && !known.has(gist(line.trimEnd()));
    const marks = { framing: isFraming, heading: isHeading, lacking: isLacking, due: due.has(at) };
    return el(
      "span",
      Object.entries(marks)
        .flatMap(([name, holds]) => (holds ? name : []))
        .join(" "),
      line,
    );
  });
  return el(
    "div",
    "prompt",
    el("h3", "", PROMPT_KINDS[prompt.kind], twinOf(prompt)),
    el("code", { class: "file", title: prompt.file }, prompt.file),
    prompt.usage && gauge(prompt.usage),
    prompt.pending &&
      el(
        "div",
        "remark",
        advice("the file is behind. It has this text, with the lines marked +, after `memrepo sync`"),
      ),
    isFolded ? folded(["Show the text"], () => el("pre", "", lines)) : el("pre", "", lines),
  );
}
