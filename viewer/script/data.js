// What `memrepo view` put into the page, and the lookups that are made from it. Numbers refer to places in these lists.

/**
 * @typedef {string | {tag: string, children: Markup[], href?: string, file?: number}} Markup
 * @typedef {{text: string, markup?: Markup[] | null, lead?: string}} Prose
 *
 * @typedef {object} Row An entry. One with no `line` is a wording that only the history has.
 * @property {string} id
 * @property {number} file
 * @property {string} text
 * @property {Markup[]} [markup]
 * @property {string} [source]
 * @property {number} [line]
 * @property {number} [reach]
 * @property {string} [added]
 * @property {string} [under]
 * @property {string} [lead]
 * @property {string} [marker]
 * @property {string} [details]
 * @property {string} [gone]
 * @property {Flag[]} [flags]
 *
 * @typedef {"user" | "disputed" | "uncollected" | "explains" | "next_step" | "leads" | "led"} Flag
 *
 * @typedef {object} Note
 * @property {number} repo
 * @property {string} path
 * @property {string} project
 * @property {"memory" | "learned" | "note" | "archive"} kind
 * @property {string | null} title
 * @property {string | null} description
 * @property {"user" | "feedback" | null} about
 * @property {(number | Prose & {level: number})[] | null} blocks
 *
 * @typedef {{state: "loaded" | "summarised" | "on_demand" | "not_loaded", reason: string, remedy?: string}} Verdict
 * @typedef {{used: number, limit: number, unit: string}} Usage
 * @typedef {{kind: string, file: string, checkout: string | null, project: string, text: string, usage: Usage | null, pending: boolean, due: number[]}} Prompt
 * @typedef {{reason: string, project: string, rows: number[], lines: string[]}} Omissions
 * @typedef {{name: string, troubles: string[], behind: boolean, notes: string[], texts: Prompt[], omitted: Omissions[]}} Harness
 * @typedef {{kind: string, row: number, was?: number, heirs?: number[]}} Change
 * @typedef {{id: string, repo: number, time: string, action: string, by: string | null, author: string | null, subject: string, report: string | null, undoable: boolean, undone: boolean, descriptions: [number, string[]][], total: number, changes: Change[]}} Commit
 * @typedef {{id: string, kind: string, place: string, reason: string, choices: string[], secret_at: string | null, rows: number[]}} Question
 *
 * @typedef {object} Data
 * @property {string} made
 * @property {string} command
 * @property {{name: string, path: string, writable: boolean}[]} repos
 * @property {Note[]} files
 * @property {Row[]} rows
 * @property {Verdict[]} verdicts
 * @property {number[][]} reaches
 * @property {Harness[]} harnesses
 * @property {Commit[]} commits
 * @property {Question[]} questions
 * @property {number[][]} outdated
 * @property {string[]} limits
 * @property {string[]} gaps
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
data.commits.sort((a, b) => Date.parse(b.time) - Date.parse(a.time));

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T} The same, made on first use.
 */
export function lazy(make) {
  /** @type {T | undefined} */
  let value;
  return () => {
    value ??= make();
    return value;
  };
}

/**
 * @template K, V
 * @param {Map<K, V[]>} map
 * @param {K} key
 * @param {V} value
 */
export function addTo(map, key, value) {
  const list = map.get(key);
  if (list) {
    list.push(value);
  } else {
    map.set(key, [value]);
  }
}

/** @param {Row} row */
export function fileOf(row) {
  return data.files[row.file];
}

/**
 * @param {Row} row
 * @returns {"current" | "archived" | "former"}
 */
export function standingOf(row) {
  if (row.line === undefined) {
    return "former";
  }
  return fileOf(row).kind === "archive" ? "archived" : "current";
}

export const currentRows = data.rows.filter((row) => standingOf(row) === "current");
export const shownFiles = data.files.filter((file) => file.blocks);
export const projectNames = [...new Set(shownFiles.map((file) => file.project))].filter(Boolean).sort();
export const dreams = data.commits.filter((commit) => commit.action === "dream");

/** @param {Note} file */
export function rowsIn(file) {
  return (file.blocks ?? []).flatMap((block) => (typeof block === "number" ? [data.rows[block]] : []));
}

/**
 * @param {Row} row
 * @returns {Verdict[]} One for each harness, or none for a former wording.
 */
export function verdictsOf(row) {
  return row.reach === undefined ? [] : data.reaches[row.reach].map((at) => data.verdicts[at]);
}

/**
 * Where an entry came from, without the conversation, the page or the file: `claude-code:1f0c` is `claude-code`.
 * @param {Row} row
 */
export function originsOf(row) {
  const file = fileOf(row);
  const sources = row.source ?? (file.kind === "learned" ? file.path.replace(/^learned\/|\.md$/g, "") : "");
  const origin = (/** @type {string} */ source) =>
    source.match(/^https?:\/\/([^/\s]+)/)?.[1] ?? source.match(/^([\w-]+)[:/]\S+$/)?.[1] ?? source;
  return [...new Set(sources.split("; ").filter(Boolean).map(origin))];
}

/**
 * A file as commands name it: with its repo, unless that is the user's own.
 * @param {Note} file
 */
export function labelOf(file) {
  return file.repo === 0 ? file.path : `${data.repos[file.repo].name}:${file.path}`;
}

/** @param {Note} file */
export function titleOf(file) {
  if (file.kind === "memory") {
    return file.project ? `${file.project}: facts and index` : "Facts for every conversation";
  }
  const name = file.title ?? file.path.replace(/^.*\/|\.md$/g, "");
  return /\s/.test(name) ? name : name.replace(/[_-]+/g, " ");
}

const rowsById = lazy(() => Map.groupBy(data.rows, (row) => row.id));

/**
 * One text can stand in several files under one id.
 * @param {string} id
 */
export function rowsWithId(id) {
  return rowsById().get(id) ?? [];
}

const pairsByRow = lazy(() => new Map(data.outdated.flatMap((pair) => pair.map((at) => [data.rows[at], pair]))));

/** @param {Row} row */
export function outdatedPairOf(row) {
  return pairsByRow().get(row);
}
