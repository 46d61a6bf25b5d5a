// The page of entries, with its search and filters.

import { memrepo, offer, quoted, rememberOffer } from "./commands.js";
import { data, fileOf, lazy, outdatedPairOf, projectNames, standingOf, verdictsOf } from "./data.js";
import { button, el, menu, nothing, paged, pageHead } from "./dom.js";
import { addressOf, refine } from "./route.js";
import { entryRow, legend } from "./rows.js";
import { fold, matching, searchIndex, termsOf } from "./search.js";
import { setSelected } from "./selection.js";
import { countedEntries, daysAgo } from "./words.js";

/**
 * @typedef {import("./search.js").Indexed} Indexed
 * @typedef {{key: string, label: string, options: () => string[][], test: (value: string) => (item: Indexed) => boolean}} Filter
 */

/** The value of a filter for what has no project or no source. No project's name has a slash. */
const NONE = "/";
const MOST_SOURCES = 40;

/** The entries that have the same words as another, whatever their order and signs, each with its group's number. */
const repeats = lazy(() => {
  const current = searchIndex().filter(({ row }) => standingOf(row) === "current");
  const byWords = Map.groupBy(current, ({ text }) => (text.match(/[\p{L}\p{N}]+/gu) ?? [text]).sort().join(" "));
  const groups = [...byWords.values()].filter((group) => group.length > 1);
  return new Map(groups.flatMap((group, at) => group.map(({ row }) => [row, at])));
});

const sourceOptions = lazy(() => {
  const counts = new Map();
  for (const { origins } of searchIndex()) {
    for (const origin of origins) {
      counts.set(origin, (counts.get(origin) ?? 0) + 1);
    }
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_SOURCES);
  return [...commonest.map(([origin]) => [origin, origin]), [NONE, "No source"]];
});

const dateOptions = lazy(() => {
  const months = new Set(searchIndex().flatMap(({ day }) => day.slice(0, 7) || []));
  const named = (/** @type {string} */ month) =>
    new Date(month).toLocaleDateString("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
  const spans = [
    ["7", "Last 7 days"],
    ["30", "Last 30 days"],
    ["-90", "Older than 90 days"],
    ["-365", "Older than a year"],
  ];
  return [...spans, ...[...months].map((month) => [month, named(month)])];
});

/** @type {Filter[]} */
const FILTERS = [
  {
    key: "repo",
    label: "Any repo",
    options: () => (data.repos.length > 1 ? data.repos.map(({ name }) => [name, name]) : []),
    test: (name) => (item) => data.repos[fileOf(item.row).repo].name === name,
  },
  {
    key: "project",
    label: "Any project",
    options: () => [[NONE, "Not in a project"], ...projectNames.map((name) => [name, name])],
    test: (name) => (item) => (fileOf(item.row).project || NONE) === name,
  },
  {
    key: "source",
    label: "Any source",
    options: sourceOptions,
    test: (name) => (item) => (name === NONE ? item.origins.length === 0 : item.origins.includes(name)),
  },
  { key: "date", label: "Any date", options: dateOptions, test: dateTest },
  {
    key: "told",
    label: "Any prompt, or none",
    options: () => [...data.harnesses.map(({ name }) => [name, `Loaded by ${name}`]), [NONE, "In no prompt"]],
    test: promptTest,
  },
  {
    key: "show",
    label: "In use",
    options: () => [
      ["user", "About you"],
      ["repeated", "Said more than once"],
      ["outdated", "May be outdated"],
      ["gone", "Cites files that are gone"],
      ["archived", "Archived"],
      ["former", "No longer in the repo"],
      ["all", "Everything"],
    ],
    test: standingTest,
  },
];

/**
 * @param {string} value A month, or a number of days: the last so many or, if negative, those before them.
 * @returns {(item: Indexed) => boolean}
 */
function dateTest(value) {
  if (!/^-?\d{1,4}$/.test(value)) {
    return ({ day }) => day.startsWith(value);
  }
  const edge = daysAgo(Math.abs(Number(value)));
  return value.startsWith("-") ? ({ day }) => day !== "" && day < edge : ({ day }) => day >= edge;
}

/**
 * @param {string} name
 * @returns {(item: Indexed) => boolean}
 */
function promptTest(name) {
  const at = data.harnesses.findIndex((harness) => harness.name === name);
  const isLoaded = (/** @type {import("./data.js").Verdict | undefined} */ verdict) => verdict?.state === "loaded";
  return name === NONE ? ({ row }) => !verdictsOf(row).some(isLoaded) : ({ row }) => isLoaded(verdictsOf(row)[at]);
}

/**
 * @param {string} value
 * @returns {(item: Indexed) => boolean}
 */
function standingTest(value) {
  if (value === "user") {
    return ({ row }) => standingOf(row) === "current" && (row.flags?.includes("user") || fileOf(row).about === "user");
  }
  if (value === "outdated") {
    return ({ row }) => outdatedPairOf(row) !== undefined;
  }
  if (value === "gone") {
    return ({ row }) => standingOf(row) === "current" && row.gone !== undefined;
  }
  if (value === "repeated") {
    return ({ row }) => repeats().has(row);
  }
  return ({ row }) => value === "all" || standingOf(row) === value;
}

/**
 * @param {string[]} terms
 * @param {URLSearchParams} query
 */
function find(terms, query) {
  const tests = FILTERS.flatMap(({ key, test }) => (query.get(key) ? [test(query.get(key) ?? "")] : []));
  if (!query.get("show")) {
    tests.push(standingTest("current"));
  }
  const filtered = searchIndex().filter((item) => tests.every((test) => test(item)));
  const { found, isPartial } = matching(filtered, terms);
  const rows = found.map(({ row }) => row);
  if (query.get("show") === "repeated") {
    rows.sort((a, b) => (repeats().get(a) ?? 0) - (repeats().get(b) ?? 0));
  }
  return { rows, isPartial };
}

/** @param {URLSearchParams} query */
export function entriesPage(query) {
  const words = query.get("q") ?? "";
  const terms = termsOf(words);
  const { rows, isPartial } = find(terms, query);
  const menus = FILTERS.map(({ key, label, options }) => {
    const all = /** @type {[string, string][]} */ ([["", label], ...options()]);
    return all.length > 1 && menu(`Filter by ${key}`, all, query.get(key) ?? "", (value) => refine({ [key]: value }));
  });
  const selectAll = rows.length > 0 && !isPartial && button("Select all", () => setSelected(rows, true));
  const total = el(
    "span",
    { id: "found", role: "status" },
    countedEntries(rows.length),
    terms.length > 0 && ` ${isPartial ? "with part of" : "for"} “${words.trim()}”`,
  );
  const marks = [...terms, ...(fold(words).match(/[^\s"]+/g) ?? [])];
  const list = paged(rows, (row) => entryRow(row, marks), { first: 20, classes: "card list", onScroll: true });
  const head = pageHead("Entries", total, menus, selectAll);
  return rows.length > 0 ? [head, data.harnesses.length > 0 && legend(), list] : [head, noEntries(terms, words)];
}

/**
 * @param {string[]} terms
 * @param {string} words
 */
function noEntries(terms, words) {
  const anywhere = find(terms, new URLSearchParams({ show: "all" })).rows.length;
  if (anywhere > 0) {
    const link = el(
      "a",
      { href: addressOf("entries", { q: words, show: "all" }) },
      `Show ${countedEntries(anywhere)} without them`,
    );
    return nothing("The filters leave nothing", el("p", "", link));
  }
  if (terms.length === 0) {
    return nothing("There are no entries yet", rememberOffer());
  }
  const recall = memrepo("recall", "--all-projects", "--archive", "--", quoted(words.trim()));
  return nothing("No entry has these words", offer("A ranked search also finds dates and irregular forms:", recall));
}
